/*
 * What addresses mean, remembered by one thread. A file's frames are kept by file offset, so they
 * serve every process that maps it, wherever it does.
 */
#pragma once

#include "stacks/labels.h"
#include "symbols/binaries.h"

#define PD_UNKNOWN_NAME "[unknown]"

/** What a frame is to Android's runtime. */
enum pd_role {
	PD_ROLE_NATIVE,
	PD_ROLE_BYTECODE, /* These two are Java methods. */
	PD_ROLE_COMPILED,
	PD_ROLE_RUNTIME,
	PD_ROLE_TRAMPOLINE, /* From Java to a native method. */
};

/** More than any line's size, so that a sum of sizes shows if a frame may lack its line. */
#define PD_NO_LINE ((UINT32_C(1) << 24) - 1)

struct pd_frame {
	const char *line; /* See lines.h. */
	uint32_t line_size : 24;
	uint32_t role : 7;
	uint32_t in_kernel : 1;
	uint32_t label_number;
	const struct pd_label *label;	/* Of the symbol, or PD_UNKNOWN_NAME. */
	const struct pd_binary *binary; /* NULL if nothing was mapped there. */
	const struct pd_symbol *symbol; /* NULL if unknown. */
	/* Where it was first met: */
	const struct pd_region *region;
	uint64_t address;
	uint64_t key;
};

/** Small, and enough to measure a stack's text by. */
struct pd_frame_slot {
	uint64_t key;
	uint32_t line_size; /* 0 in a free slot. */
	uint32_t frame;	    /* In the cache's frames. */
};

/** Tells functions apart. Either may be NULL, and two names of one file share their symbols. */
PD_INLINE uint64_t pd_function_key(const struct pd_symbol *symbol, const struct pd_binary *binary)
{
	return pd_mix((uintptr_t)binary) + (uintptr_t)symbol;
}

/** Addresses that lie in one mapping, or in none. */
struct pd_span {
	uint64_t first;
	uint64_t size_less_one;
	uint64_t bias; /* An address plus this is its frame's key. */
	const struct pd_region *region;
	const struct pd_process *process;
	pd_epoch first_epoch;
	pd_epoch last_epoch;
};

enum {
	PD_SPAN_WAYS = 8
};

/** The spans that were met last in some processes. */
struct pd_span_set {
	struct pd_span ways[PD_SPAN_WAYS];
	size_t next_way;
};

struct pd_frame_cache {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
	struct pd_label_table *labels;
	const struct pd_label *unknown;
	struct pd_frame_slot *slots;
	size_t mask;
	PD_VECTOR(struct pd_frame) frames;
	struct pd_span nowhere;
	size_t most_slots;
	size_t frame_room; /* Past either of these, the cache grows or starts afresh. */
	size_t line_room;
	struct pd_arena lines;
	size_t line_bytes;
	struct pd_map label_by_symbol;
	const struct pd_binary *last_binary; /* Whose role was worked out last. */
	enum pd_role last_role;
	bool met_runtime; /* Some frame has had a role other than PD_ROLE_NATIVE. */
	struct pd_span_set *sets;
	size_t set_mask;
};

/** A power of two for a table that each core has for itself, to hold so many threads or processes.
 */
size_t pd_slots_for_tasks(const struct pd_capture *capture, size_t count);

/** The cache must be zeroed. */
bool pd_frame_cache_init(struct pd_frame_cache *cache, struct pd_capture *capture,
			 struct pd_job *job);
void pd_frame_cache_deinit(struct pd_frame_cache *cache);

bool pd_make_room_for_frames(struct pd_frame_cache *cache, size_t count, struct pd_error *err);

/** Makes room for so many frames, which stay where they are until the next call. */
PD_INLINE bool pd_reserve_frames(struct pd_frame_cache *cache, size_t count, struct pd_error *err)
{
	return (cache->frames.count + count <= cache->frame_room &&
		cache->line_bytes <= cache->line_room) ||
	       pd_make_room_for_frames(cache, count, err);
}

/** The slow part of pd_span_at(). */
const struct pd_span *pd_add_span(struct pd_frame_cache *cache, struct pd_span_set *set,
				  const struct pd_process *process, uint64_t address,
				  pd_epoch epoch, struct pd_job *job);

/** `process` may be NULL. Valid until the next call; NULL on failure. */
PD_INLINE const struct pd_span *pd_span_at(struct pd_frame_cache *cache,
					   const struct pd_process *process, uint64_t address,
					   pd_epoch epoch, struct pd_job *job)
{
	if (!process)
		return &cache->nowhere;
	struct pd_span_set *set = &cache->sets[(uint32_t)process->pid & cache->set_mask];
	for (const struct pd_span *span = set->ways; span < set->ways + PD_SPAN_WAYS; span++) {
		if (address - span->first <= span->size_less_one && span->process == process &&
		    epoch >= span->first_epoch && epoch <= span->last_epoch)
			return span;
	}
	return pd_add_span(cache, set, process, address, epoch, job);
}

/** Fills a free slot. */
bool pd_add_frame(struct pd_frame_cache *cache, struct pd_frame_slot *slot,
		  const struct pd_span *span, uint64_t address, struct pd_job *job);

/** The slot that has a key, or else the free one that would. */
PD_INLINE struct pd_frame_slot *pd_frame_slot_for(struct pd_frame_slot *slots, size_t mask,
						  uint64_t key)
{
	/* The top bits of this product spread neighbouring addresses most evenly. */
	size_t at = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> __builtin_clzll(mask));
	while (__builtin_expect(slots[at].key != key, 0) && slots[at].line_size)
		at = (at + 1) & mask;
	return &slots[at];
}

/** All that is known of a frame. Without a mapping, that is only its script_address. */
bool pd_place_of(struct pd_frame_cache *cache, const struct pd_frame *frame, struct pd_place *place,
		 struct pd_job *job);
