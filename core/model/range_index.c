/*
 * The edges of all ranges cut the address space into slices. A segment tree over the slices lists
 * each range at the few nodes that cover it, oldest first, so the newest range over an address at
 * any age is on the way from its leaf to the root. No state is copied for an overlap.
 */
#include "model/range_index.h"

#include "base/cleanup.h"
#include "base/search.h"
#include "base/sort.h"

/** Sets edges[2 * n] to the first slice of range n, and the next to the slice after its last. */
static bool cut_slices(struct pd_range_index *index, const struct pd_range *ranges, size_t count,
		       uint32_t *edges, struct pd_error *err)
{
	PD_AUTO_FREE struct pd_map_entry *pairs = pd_allocate(2 * count, sizeof(*pairs), err);
	if (!pairs)
		return false;
	for (size_t i = 0; i < count; i++) {
		pairs[2 * i] = (struct pd_map_entry){ ranges[i].first, 2 * i };
		pairs[2 * i + 1] = (struct pd_map_entry){ ranges[i].last + 1, 2 * i + 1 };
	}
	pd_sort_pairs(pairs, 2 * count);
	index->slices = 1;
	for (size_t i = 0; i < 2 * count; i++) {
		if (pairs[i].key != index->starts[index->slices - 1])
			index->starts[index->slices++] = pairs[i].key;
		edges[pairs[i].value] = (uint32_t)index->slices - 1;
	}
	return true;
}

/** Before there are entries this counts a node's; afterwards it fills them in from the back. */
static void enter(struct pd_range_index *index, size_t node, size_t range)
{
	if (index->entries)
		index->entries[--index->bounds[node]] = (uint32_t)range;
	else
		index->bounds[node]++;
}

static void enter_ranges(struct pd_range_index *index, const uint32_t *edges, size_t count)
{
	for (size_t number = count; number-- > 0;) {
		size_t low = index->slices + edges[2 * number];
		/* An end of 0 has wrapped around. */
		size_t high = index->slices + (edges[2 * number + 1] ?: index->slices);
		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enter(index, low++, number);
			if (high % 2)
				enter(index, --high, number);
		}
	}
}

bool pd_index_ranges(struct pd_range_index *index, const struct pd_range *ranges, size_t count,
		     struct pd_arena *arena, struct pd_error *err)
{
	*index = (struct pd_range_index){ 0 };
	if (!count)
		return true;
	PD_AUTO_FREE uint32_t *edges = pd_allocate(2 * count, sizeof(*edges), err);
	index->starts = pd_arena_allocate(arena, (2 * count + 1) * sizeof(uint64_t), err);
	if (!edges || !index->starts || !cut_slices(index, ranges, count, edges, err))
		return false;
	size_t nodes = 2 * index->slices;
	index->bounds = pd_arena_allocate(arena, (nodes + 1) * sizeof(uint32_t), err);
	if (!index->bounds)
		return false;
	enter_ranges(index, edges, count);
	for (size_t node = 1; node <= nodes; node++)
		index->bounds[node] += index->bounds[node - 1];
	index->entries = pd_arena_allocate(arena, index->bounds[nodes] * sizeof(uint32_t), err);
	if (!index->entries)
		return false;
	enter_ranges(index, edges, count);
	return true;
}

struct pd_range_hit pd_find_range(const struct pd_range_index *index, uint64_t address,
				  size_t count)
{
	struct pd_range_hit hit = { PD_NO_RANGE, PD_NO_RANGE, { 0, UINT64_MAX } };
	if (!index->slices)
		return hit;
	size_t slice = pd_partition_point(i, index->slices, index->starts[i] <= address) - 1;
	hit.addresses.first = index->starts[slice];
	if (slice + 1 < index->slices)
		hit.addresses.last = index->starts[slice + 1] - 1;
	for (size_t node = index->slices + slice; node; node /= 2) {
		const uint32_t *entries = index->entries + index->bounds[node];
		size_t listed = index->bounds[node + 1] - index->bounds[node];
		size_t old = pd_partition_point(i, listed, entries[i] < count);
		if (old < listed)
			hit.next = PD_MIN(hit.next, entries[old]);
		if (old && (hit.newest == PD_NO_RANGE || entries[old - 1] > hit.newest))
			hit.newest = entries[old - 1];
	}
	return hit;
}
