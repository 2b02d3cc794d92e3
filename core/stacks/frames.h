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

/** What the frames of one function share. */
struct pd_callee {
	const struct pd_label *label;	/* Of the symbol, or PD_UNKNOWN_NAME. */
	const struct pd_binary *binary; /* NULL if nothing was mapped there. */
	const struct pd_symbol *symbol; /* NULL if unknown. */
	enum pd_role role;
};

/** Two to a cache line: a capture streams through the caches, and only dense tables stay there. */
struct pd_frame {
	uint64_t key;
	const char *line; /* See lines.h. */
	uint32_t line_size : 24;
	uint32_t role : 6;
	uint32_t has_symbol : 1;
	uint32_t in_kernel : 1;
	uint32_t label_number;
	const struct pd_callee *callee;
};

/** Where a frame was first met. */
struct pd_frame_origin {
	const struct pd_region *region;
	uint64_t address;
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
	PD_SPAN_WAYS = 8,
	PD_SPAN_HINT_BITS = 6,
};

/** The spans that were met last in some processes. */
struct pd_span_set {
	/* By address, the way that last had it. To search the ways is to mispredict a branch. */
	uint8_t hints[1 << PD_SPAN_HINT_BITS];
	size_t next_way;
	struct pd_span ways[PD_SPAN_WAYS];
};

/** A hash table of places among a cache's frames, whose first is no frame; so 0 is a free slot. */
struct pd_frame_slots {
	uint32_t *items;
	size_t mask;
	unsigned shift; /* The mask's leading zeros, which some processors are slow to count. */
};

struct pd_frame_cache {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
	struct pd_label_table *labels;
	struct pd_callee unknown;
	struct pd_frame_slots slots;
	PD_VECTOR(struct pd_frame) frames;
	PD_VECTOR(struct pd_frame_origin) origins; /* One for each frame. */
	struct pd_span nowhere;
	size_t most_slots;
	size_t frame_room; /* Past either of these, the cache grows or starts afresh. */
	size_t line_room;
	struct pd_arena lines;
	size_t line_bytes;
	struct pd_map callees; /* By pd_function_key(). */
	struct pd_arena callee_arena;
	const struct pd_binary *last_binary; /* Whose role was worked out last. */
	enum pd_role last_role;
	bool met_runtime; /* Some frame has had a role other than PD_ROLE_NATIVE. */
	struct pd_span_set *sets;
	size_t set_mask;
};

/** A power of two for each core's own table of so many threads or processes. */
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

PD_INLINE size_t pd_first_slot(unsigned shift, uint64_t key)
{
	/* The top bits of this product spread neighbouring addresses most evenly. */
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> shift);
}

/** The slot that most likely leads to a key's frame. */
PD_INLINE const uint32_t *pd_likely_slot(const struct pd_frame_cache *cache, uint64_t key)
{
	return &cache->slots.items[pd_first_slot(cache->slots.shift, key)];
}

PD_INLINE bool pd_span_has(const struct pd_span *span, const struct pd_process *process,
			   uint64_t address, pd_epoch epoch)
{
	return address - span->first <= span->size_less_one && span->process == process &&
	       epoch >= span->first_epoch && epoch <= span->last_epoch;
}

PD_INLINE uint8_t *pd_hint_for(struct pd_span_set *set, uint64_t address)
{
	return &set->hints[pd_first_slot(64 - PD_SPAN_HINT_BITS, address >> 18)];
}

/** The kernels have pid -1. */
PD_INLINE struct pd_span_set *pd_spans_of(const struct pd_frame_cache *cache, int32_t pid)
{
	return &cache->sets[(uint32_t)pid & cache->set_mask];
}

/** Whose mappings some addresses are in, and where its spans are kept. */
struct pd_space {
	const struct pd_process *process; /* NULL if the capture cannot have them. */
	struct pd_span_set *set;
};

/** The space of a mode, in a sample of a process. */
PD_INLINE struct pd_space pd_space_for(const struct pd_frame_cache *cache, enum pd_mode mode,
				       const struct pd_process *process, int32_t pid)
{
	if (mode == PD_MODE_USER || mode == PD_MODE_UNKNOWN)
		return (struct pd_space){ process, pd_spans_of(cache, pid) };
	if (mode == PD_MODE_KERNEL)
		return (struct pd_space){ &cache->tasks->kernel, pd_spans_of(cache, -1) };
	if (mode == PD_MODE_GUEST_KERNEL)
		return (struct pd_space){ &cache->tasks->guest_kernel, pd_spans_of(cache, -1) };
	return (struct pd_space){ 0 };
}

/** The slow part of pd_span_at(). */
const struct pd_span *pd_find_span(struct pd_frame_cache *cache, struct pd_span_set *set,
				   const struct pd_process *process, uint64_t address,
				   pd_epoch epoch, struct pd_job *job);

/** Valid until the next call; NULL on failure. */
PD_INLINE const struct pd_span *pd_span_at(struct pd_frame_cache *cache, struct pd_space space,
					   uint64_t address, pd_epoch epoch, struct pd_job *job)
{
	if (!space.process)
		return &cache->nowhere;
	const struct pd_span *span = &space.set->ways[*pd_hint_for(space.set, address)];
	if (pd_span_has(span, space.process, address, epoch))
		return span;
	return pd_find_span(cache, space.set, space.process, address, epoch, job);
}

/** For an address whose frame is not known yet. NULL on failure. */
struct pd_frame *pd_add_frame(struct pd_frame_cache *cache, const struct pd_span *span,
			      uint64_t address, struct pd_job *job);

/** NULL if it is not known. */
PD_INLINE struct pd_frame *pd_frame_by_key(struct pd_frame_slots slots, struct pd_frame *frames,
					   uint64_t key)
{
	size_t at = pd_first_slot(slots.shift, key);
	while (__builtin_expect(frames[slots.items[at]].key != key, 0)) {
		if (!slots.items[at])
			return NULL;
		at = (at + 1) & slots.mask;
	}
	struct pd_frame *frame = &frames[slots.items[at]];
	/* This spares the caller's loop a second test. */
	if (!frame)
		__builtin_unreachable();
	return frame;
}

/** All that is known of a frame. Without a mapping, that is only its script_address. */
bool pd_place_of(struct pd_frame_cache *cache, const struct pd_frame *frame, struct pd_place *place,
		 struct pd_job *job);
