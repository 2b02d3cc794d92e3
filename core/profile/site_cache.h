/*
 * One thread's cache of resolved addresses. A site is an address with its symbol and functions.
 * Those of a file are kept by file offset, so they serve every process that maps it, wherever.
 */
#pragma once

#include "profile/catalog.h"
#include "symbols/debug/source.h"

/** A function on a stack. */
struct pd_frame {
	uint32_t key;		 /* The function's number, times 2, plus 1 if it was inlined. */
	uint32_t site : 31;	 /* In the cache's sites. */
	uint32_t is_unusual : 1; /* The site has inlined functions, or a role in Android. */
};

struct pd_site {
	/* Of the call, for a return address. Without a mapping, it has only the address. */
	struct pd_place place;
	const struct pd_function *function; /* The one that was not inlined. */
	uint32_t first_inlined;		    /* In the cache's `inlined`. */
	uint16_t inlined_count;
	bool is_return; /* What was recorded is one more than the addresses of the place. */
	/* Found on demand: */
	bool has_line;
	uint32_t line;
	const char *file;
	const struct pd_location *location;
};

/** Addresses that lie in one mapping, or in none. */
struct pd_span {
	uint64_t first;
	uint64_t size_less_one;
	uint64_t bias; /* An address plus this is its key in the cache. */
	const struct pd_region *region;
	const struct pd_process *process;
	pd_epoch first_epoch;
	pd_epoch last_epoch;
	bool changes_with_time; /* So every address in it must be resolved again. */
};

enum {
	PD_SPAN_WAYS = 8,
	PD_SPAN_HINT_BITS = 6,
	PD_TRUNCATED_SITE = 0, /* Every cache has it. */
};

/** Added to the key of a return address, which is another site than an ip at the same place. */
#define PD_RETURN_BIAS UINT64_C(0x6a09e667f3bcc909)

/** The spans that were met last in some processes. */
struct pd_span_set {
	/* Way prediction: by address, the way that last hit. A search would mispredict. */
	uint8_t hints[1 << PD_SPAN_HINT_BITS];
	size_t next_way;
	struct pd_span ways[PD_SPAN_WAYS];
};

struct pd_site_slot {
	uint64_t key; /* 0 in a free slot. */
	struct pd_frame frame;
};

struct pd_site_table {
	struct pd_site_slot *slots;
	size_t mask;
	unsigned shift; /* The mask's leading zeros, which some processors are slow to count. */
};

struct pd_site_cache {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
	struct pd_catalog *catalog;
	struct pd_site_table table;
	PD_VECTOR(struct pd_site) sites;
	PD_VECTOR(const struct pd_function *) inlined; /* Innermost first, site after site. */
	size_t most_sites;
	uint64_t generation;			      /* Rises whenever the sites are forgotten. */
	PD_MAP(const struct pd_function *) functions; /* By binary and the address of the name. */
	pd_source_frames found;
	struct pd_span nowhere;
	struct pd_span_set *sets;
	size_t set_mask;
};

/** A power of two for each core's own table of so many threads or processes. */
size_t pd_slots_for_tasks(const struct pd_capture *capture, size_t count);

/** The cache must be zeroed. */
bool pd_site_cache_init(struct pd_site_cache *cache, struct pd_capture *capture,
			struct pd_job *job);
void pd_site_cache_deinit(struct pd_site_cache *cache);

void pd_forget_sites(struct pd_site_cache *cache);

/** Keeps the cache within its size. Frames that were found before are no longer valid. */
PD_INLINE void pd_trim_site_cache(struct pd_site_cache *cache)
{
	if (cache->sites.count + cache->inlined.count / 8 > cache->most_sites)
		pd_forget_sites(cache);
}

PD_INLINE size_t pd_top_bits_of_hash(uint64_t key, unsigned shift)
{
	/* The top bits of this product spread neighbouring addresses most evenly. */
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> shift);
}

/** The key's slot, or else the free one that it would get. */
PD_INLINE struct pd_site_slot *pd_site_slot_for(struct pd_site_table table, uint64_t key)
{
	size_t at = pd_top_bits_of_hash(key, table.shift);
	while (__builtin_expect(table.slots[at].key != key, 0) && table.slots[at].key)
		at = (at + 1) & table.mask;
	return &table.slots[at];
}

PD_INLINE bool pd_span_has(const struct pd_span *span, const struct pd_process *process,
			   uint64_t address, pd_epoch epoch)
{
	return address - span->first <= span->size_less_one && span->process == process &&
	       epoch >= span->first_epoch && epoch <= span->last_epoch;
}

PD_INLINE uint8_t *pd_hint_for(struct pd_span_set *set, uint64_t address)
{
	return &set->hints[pd_top_bits_of_hash(address >> 18, 64 - PD_SPAN_HINT_BITS)];
}

/** Whose mappings some addresses are in, and where its spans are cached. */
struct pd_address_space {
	const struct pd_process *owner; /* NULL if the capture cannot have them. */
	struct pd_span_set *set;
};

/** The space of a mode, for an observation of a process. */
PD_INLINE struct pd_address_space pd_space_for(const struct pd_site_cache *cache, enum pd_mode mode,
					       const struct pd_process *process, int32_t pid)
{
	struct pd_span_set *own = &cache->sets[(uint32_t)pid & cache->set_mask];
	struct pd_span_set *kernels = &cache->sets[cache->set_mask];
	if (mode == PD_MODE_USER || mode == PD_MODE_UNKNOWN ||
	    (mode == PD_MODE_GUEST_USER && process && process->is_guest))
		return (struct pd_address_space){ process, own };
	if (mode == PD_MODE_KERNEL)
		return (struct pd_address_space){ &cache->tasks->kernel, kernels };
	if (mode == PD_MODE_GUEST_KERNEL)
		return (struct pd_address_space){ &cache->tasks->guest_kernel, kernels };
	return (struct pd_address_space){ 0 };
}

/** The slow part of pd_span_at(). */
const struct pd_span *pd_find_span(struct pd_site_cache *cache, struct pd_span_set *set,
				   const struct pd_process *owner, uint64_t address, pd_epoch epoch,
				   struct pd_job *job);

/** Valid until the next call; NULL on failure. */
PD_INLINE const struct pd_span *pd_span_at(struct pd_site_cache *cache,
					   struct pd_address_space space, uint64_t address,
					   pd_epoch epoch, struct pd_job *job)
{
	if (!space.owner)
		return &cache->nowhere;
	const struct pd_span *span = &space.set->ways[*pd_hint_for(space.set, address)];
	if (pd_span_has(span, space.owner, address, epoch))
		return span;
	return pd_find_span(cache, space.set, space.owner, address, epoch, job);
}

/** The slow part of pd_frame_in(). */
const struct pd_frame *pd_add_site(struct pd_site_cache *cache, const struct pd_span *span,
				   const struct pd_moment *moment, uint64_t address, bool is_return,
				   struct pd_job *job);

/**
 * The frame of the function that was not inlined, for an address of a span. With `is_return`, the
 * address is already one less than the recorded one. Valid until the next call; NULL on failure.
 */
PD_INLINE const struct pd_frame *pd_frame_in(struct pd_site_cache *cache,
					     const struct pd_span *span,
					     const struct pd_moment *moment, uint64_t address,
					     bool is_return, struct pd_job *job)
{
	uint64_t key = address + span->bias + (is_return ? PD_RETURN_BIAS : 0);
	const struct pd_site_slot *slot = pd_site_slot_for(cache->table, key);
	return slot->key ? &slot->frame : pd_add_site(cache, span, moment, address, is_return, job);
}

/** Sets a site's file and line: those of its innermost inlined function. */
bool pd_find_site_line(struct pd_site_cache *cache, struct pd_site *site, struct pd_job *job);

/** NULL on failure. The catalog keeps it for good, so ask only where addresses are the job. */
const struct pd_location *pd_location_of(struct pd_site_cache *cache, struct pd_site *site,
					 struct pd_job *job);
