/* Address ranges that hide older ones: which was the newest over an address, at any age. */
#pragma once

#include "base/arena.h"

struct pd_range {
	uint64_t first;
	uint64_t last;
};

/** Ranges are numbered from 0, oldest first. Zeroed, it has none. */
struct pd_range_index {
	size_t slices;
	uint64_t *starts;  /* Of the slices; the first is 0. */
	uint32_t *bounds;  /* Node n lists entries[bounds[n]] up to entries[bounds[n + 1]]. */
	uint32_t *entries; /* Numbers of ranges. */
};

/** The index lives in the arena, and does not need the ranges afterwards. */
bool pd_index_ranges(struct pd_range_index *index, const struct pd_range *ranges, size_t count,
		     struct pd_arena *arena, struct pd_error *err);

#define PD_NO_RANGE SIZE_MAX

struct pd_range_hit {
	size_t newest;		   /* Among the first `count` that hold the address. */
	size_t next;		   /* The oldest of the others that hold it. */
	struct pd_range addresses; /* Those that have the same answer. */
};

struct pd_range_hit pd_find_range(const struct pd_range_index *index, uint64_t address,
				  size_t count);
