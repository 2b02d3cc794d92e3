/* A process has an index of its own mappings. No state is copied for a fork. */
#include "model/region_index.h"

#include "base/cleanup.h"
#include "base/search.h"
#include "model/range_index.h"

struct pd_region_index {
	struct pd_range_index all;
	struct pd_range_index injected;
	uint32_t *injected_numbers; /* From the second index to the first. */
	size_t injected_count;
	/* The nearest ancestor that had mappings of its own, and when the line forked from it. */
	const struct pd_process *ancestor;
	pd_epoch forked;
	uint32_t ancestors; /* How many such there are in all. */
};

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
	const struct pd_region *regions = process->regions.items;
	size_t count = process->regions.count;
	struct pd_region_index *index = pd_arena_allocate(arena, sizeof(*index), err);
	PD_AUTO_FREE struct pd_range *ranges = pd_allocate(count + 1, sizeof(*ranges), err);
	if (!index || !ranges)
		return false;
	process->index = index;
	find_ancestor(index, process);
	for (size_t i = 0; i < count; i++) {
		ranges[i] = (struct pd_range){ regions[i].start, regions[i].last };
		index->injected_count += regions[i].is_injected;
	}
	if (!pd_index_ranges(&index->all, ranges, count, arena, err))
		return false;
	if (!index->injected_count)
		return true;
	index->injected_numbers =
		pd_arena_allocate(arena, index->injected_count * sizeof(uint32_t), err);
	for (size_t i = 0, kept = 0; index->injected_numbers && i < count; i++) {
		if (regions[i].is_injected) {
			index->injected_numbers[kept] = (uint32_t)i;
			ranges[kept++] = ranges[i];
		}
	}
	return index->injected_numbers &&
	       pd_index_ranges(&index->injected, ranges, index->injected_count, arena, err);
}

/** A JIT compiler changes the protection of its memory, and each time all of it is mapped anew. */
static const struct pd_region *injected_below(const struct pd_process *process,
					      const struct pd_region *region, uint64_t address)
{
	const struct pd_region_index *index = process->index;
	const struct pd_region *regions = process->regions.items;
	const uint32_t *numbers = index->injected_numbers;
	size_t older = pd_partition_point(i, index->injected_count, &regions[numbers[i]] < region);
	size_t found = pd_find_range(&index->injected, address, older).newest;
	if (found == PD_NO_RANGE || regions[numbers[found]].exec != region->exec)
		return NULL;
	return &regions[numbers[found]];
}

static struct pd_mapped_range locate_own(const struct pd_process *process, uint64_t address,
					 pd_epoch epoch)
{
	const struct pd_region *regions = process->regions.items;
	size_t mapped = pd_partition_point(i, process->regions.count, regions[i].since <= epoch);
	struct pd_range_hit hit = pd_find_range(&process->index->all, address, mapped);
	struct pd_mapped_range found = {
		.first_address = hit.addresses.first,
		.last_address = hit.addresses.last,
		.last_epoch = hit.next == PD_NO_RANGE ? PD_LAST_EPOCH : regions[hit.next].since - 1,
	};
	if (hit.newest == PD_NO_RANGE)
		return found;
	found.region = &regions[hit.newest];
	found.first_epoch = found.region->since;
	if (found.region->is_memory && process->index->injected_count)
		found.region = injected_below(process, found.region, address) ?: found.region;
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
