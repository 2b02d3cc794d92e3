/*
 * The edges of all regions cut the address space into slices. A segment tree over the slices lists
 * each region at the few nodes that cover it, oldest first, so the newest region over an address at
 * any epoch is on the way from its leaf to the root. No state is copied for a fork or an overlap.
 */
#include "model/region_index.h"

#include "base/search.h"

struct pd_region_index {
	size_t slices;
	uint64_t *starts;  /* Of the slices; the first is 0. */
	uint32_t *bounds;  /* Node n lists entries[bounds[n]] up to entries[bounds[n + 1]]. */
	uint32_t *entries; /* Numbers of regions. */
	/* The nearest ancestor that had mappings of its own, and when the line forked from it. */
	const struct pd_process *ancestor;
	pd_epoch forked;
	uint32_t ancestors; /* How many such there are in all. */
};

static int compare_addresses(const void *a, const void *b)
{
	return PD_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static size_t slice_of(const struct pd_region_index *index, uint64_t address)
{
	return pd_partition_point(i, index->slices, index->starts[i] <= address) - 1;
}

static void cut_slices(struct pd_region_index *index, const struct pd_process *process)
{
	size_t count = 1;
	pd_each(region, &process->regions) {
		index->starts[count++] = region->start;
		index->starts[count++] = region->last + 1;
	}
	qsort(index->starts, count, sizeof(*index->starts), compare_addresses);
	index->slices = 1;
	for (size_t i = 1; i < count; i++) {
		if (index->starts[i] != index->starts[index->slices - 1])
			index->starts[index->slices++] = index->starts[i];
	}
}

/** Before there are entries this counts a node's; afterwards it fills them in from the back. */
static void enter(struct pd_region_index *index, size_t node, size_t region)
{
	if (index->entries)
		index->entries[--index->bounds[node]] = (uint32_t)region;
	else
		index->bounds[node]++;
}

static void enter_regions(struct pd_region_index *index, const struct pd_process *process)
{
	for (size_t number = process->regions.count; number-- > 0;) {
		const struct pd_region *region = &process->regions.items[number];
		size_t low = index->slices + slice_of(index, region->start);
		size_t high = index->slices + slice_of(index, region->last) + 1;
		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enter(index, low++, number);
			if (high % 2)
				enter(index, --high, number);
		}
	}
}

static void find_ancestor(struct pd_region_index *index, const struct pd_process *process)
{
	const struct pd_process *parent = process->parent;
	index->ancestor = parent;
	index->forked = process->since;
	if (parent && (!parent->regions.count || parent->regions.items[0].since > process->since)) {
		index->ancestor = parent->index->ancestor;
		index->forked = parent->index->forked;
	}
	index->ancestors = index->ancestor ? index->ancestor->index->ancestors + 1 : 0;
}

bool pd_has_too_many_ancestors(const struct pd_process *process)
{
	return process->index->ancestors > PD_MAX_ANCESTORS;
}

bool pd_index_regions(struct pd_process *process, struct pd_arena *arena, struct pd_error *err)
{
	struct pd_region_index *index = pd_arena_allocate(arena, sizeof(*index), err);
	uint64_t *starts = pd_arena_allocate(arena, (2 * process->regions.count + 1) * 8, err);
	if (!index || !starts)
		return false;
	process->index = index;
	index->starts = starts;
	find_ancestor(index, process);
	cut_slices(index, process);
	size_t nodes = 2 * index->slices;
	index->bounds = pd_arena_allocate(arena, (nodes + 1) * sizeof(uint32_t), err);
	if (!index->bounds)
		return false;
	enter_regions(index, process);
	for (size_t node = 1; node <= nodes; node++)
		index->bounds[node] += index->bounds[node - 1];
	index->entries = pd_arena_allocate(arena, index->bounds[nodes] * sizeof(uint32_t), err);
	if (!index->entries)
		return false;
	enter_regions(index, process);
	return true;
}

static void search_node(const struct pd_process *process, size_t node, pd_epoch epoch,
			struct pd_mapped_range *found)
{
	const struct pd_region_index *index = process->index;
	const struct pd_region *regions = process->regions.items;
	const uint32_t *entries = index->entries + index->bounds[node];
	size_t count = index->bounds[node + 1] - index->bounds[node];
	size_t mapped = pd_partition_point(i, count, regions[entries[i]].since <= epoch);
	if (mapped < count)
		found->last_epoch = PD_MIN(found->last_epoch, regions[entries[mapped]].since - 1);
	if (mapped && regions[entries[mapped - 1]].since > found->first_epoch) {
		found->region = &regions[entries[mapped - 1]];
		found->first_epoch = found->region->since;
	}
}

static struct pd_mapped_range locate_own(const struct pd_process *process, uint64_t address,
					 pd_epoch epoch)
{
	const struct pd_region_index *index = process->index;
	size_t slice = slice_of(index, address);
	struct pd_mapped_range found = {
		.first_address = index->starts[slice],
		.last_address =
			slice + 1 < index->slices ? index->starts[slice + 1] - 1 : UINT64_MAX,
		.last_epoch = PD_LAST_EPOCH,
	};
	for (size_t node = index->slices + slice; node; node /= 2)
		search_node(process, node, epoch, &found);
	return found;
}

struct pd_mapped_range pd_locate(const struct pd_process *process, uint64_t address, pd_epoch epoch)
{
	struct pd_mapped_range found = locate_own(process, address, epoch);
	const struct pd_region_index *index = process->index;
	for (size_t left = PD_MIN(index->ancestors, PD_MAX_ANCESTORS); left && !found.region;
	     left--, index = index->ancestor->index) {
		struct pd_mapped_range inherited =
			locate_own(index->ancestor, address, index->forked);
		found.region = inherited.region;
		found.first_address = PD_MAX(found.first_address, inherited.first_address);
		found.last_address = PD_MIN(found.last_address, inherited.last_address);
	}
	return found;
}
