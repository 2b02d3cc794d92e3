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

struct pd_frame {
	const char *line; /* For a view to keep its text in; see pd_keep_line(). */
	uint32_t line_size;
	uint8_t role;
	bool in_kernel;
	const struct pd_label *label;	/* Of the symbol, or PD_UNKNOWN_NAME. */
	const struct pd_binary *binary; /* NULL if nothing was mapped there. */
	const struct pd_symbol *symbol; /* NULL if unknown. */
	/* Where it was first met: */
	const struct pd_region *region;
	uint64_t address;
	uint64_t key;
};

/** Small, and enough to count a stack by. */
struct pd_frame_slot {
	uint64_t key;
	uint32_t label; /* The number of the frame's. */
	uint32_t frame; /* In the cache's frames, + 1; 0 in a free slot. */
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
	PD_SPAN_SETS = 64,
	PD_SPAN_WAYS = 8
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
	struct pd_arena lines;
	size_t line_bytes;
	struct pd_map label_by_symbol;
	bool met_runtime; /* Some frame has had a role other than PD_ROLE_NATIVE. */
	struct pd_span spans[PD_SPAN_SETS][PD_SPAN_WAYS];
	size_t next_way;
};

/** The cache must be zeroed. */
bool pd_frame_cache_init(struct pd_frame_cache *cache, struct pd_capture *capture,
			 struct pd_job *job);
void pd_frame_cache_deinit(struct pd_frame_cache *cache);

/** Makes room for so many frames, which stay where they are until the next call. */
bool pd_reserve_frames(struct pd_frame_cache *cache, size_t count, struct pd_error *err);

/** `process` may be NULL. Valid until the next call. */
const struct pd_span *pd_span_at(struct pd_frame_cache *cache, const struct pd_process *process,
				 uint64_t address, pd_epoch epoch);

/** Fills a free slot. */
bool pd_add_frame(struct pd_frame_cache *cache, struct pd_frame_slot *slot,
		  const struct pd_span *span, uint64_t address, struct pd_job *job);

/** The slot that has a key, or else the free one that would. */
PD_INLINE struct pd_frame_slot *pd_frame_slot_for(struct pd_frame_slot *slots, size_t mask,
						  uint64_t key)
{
	/* The top bits of this product spread neighbouring addresses most evenly. */
	size_t at = (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> __builtin_clzll(mask));
	while (__builtin_expect(slots[at].key != key, 0) && slots[at].frame)
		at = (at + 1) & mask;
	return &slots[at];
}

/** All that is known of a frame. Without a mapping, that is only its script_address. */
bool pd_place_of(struct pd_frame_cache *cache, const struct pd_frame *frame, struct pd_place *place,
		 struct pd_job *job);

/** Makes a copy of the text the frame's line, which pd_out_padded() can write. */
bool pd_keep_line(struct pd_frame_cache *cache, struct pd_frame *frame, const struct pd_out *text,
		  struct pd_error *err);
