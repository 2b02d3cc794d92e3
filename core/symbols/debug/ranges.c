#include "symbols/debug/ranges.h"

#include "base/cleanup.h"
#include "base/search.h"

enum {
	MAX_RANGES = 1 << 24
};

bool pd_ranges_add(struct pd_ranges *ranges, struct pd_owned_range range,
		   struct pd_dwarf_reader *reader)
{
	/* Any number of DIEs can name one long list, so the file's size is no bound. */
	if (++ranges->offered > MAX_RANGES)
		return pd_fail(reader->problem, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "more than %d address ranges", MAX_RANGES);
	bool is_code = range.start >= ranges->code.start && range.start < ranges->code.end;
	return !is_code || range.start >= range.end ||
	       pd_push(&ranges->list, range, &reader->job->error);
}

bool pd_ranges_add_die(struct pd_ranges *ranges, Dwarf_Die *die, uint32_t owner,
		       struct pd_dwarf_reader *reader)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (!pd_ranges_add(ranges, (struct pd_owned_range){ start, end, owner }, reader))
			return false;
	}
	return next == 0 || pd_fail_dwarf(reader, "address ranges");
}

static int compare_ranges(const void *left, const void *right)
{
	const struct pd_owned_range *a = left, *b = right;
	return PD_ORDER(a->start, b->start) ?: PD_ORDER(a->owner, b->owner);
}

bool pd_ranges_seal(struct pd_ranges *ranges, struct pd_error *err)
{
	pd_sort(&ranges->list, compare_ranges);
	PD_AUTO_FREE typeof(ranges->list) sorted = ranges->list;
	ranges->list = (typeof(ranges->list)){ 0 };
	/* The ranges that have begun are a stack, in the slots that the sweep has passed. */
	size_t begun = 0;
	for (size_t i = 0; i < sorted.count; i++) {
		uint64_t at = sorted.items[i].start;
		uint64_t next = i + 1 < sorted.count ? sorted.items[i + 1].start : UINT64_MAX;
		sorted.items[begun++] = sorted.items[i];
		while (begun && at < next) {
			const struct pd_owned_range *top = &sorted.items[begun - 1];
			if (top->end <= at) {
				begun--;
				continue;
			}
			struct pd_owned_range piece = { at, PD_MIN(top->end, next), top->owner };
			if (!pd_push(&ranges->list, piece, err))
				return false;
			at = piece.end;
		}
	}
	return true;
}

uint32_t pd_owner_at(const struct pd_ranges *ranges, uint64_t address)
{
	const struct pd_owned_range *items = ranges->list.items;
	size_t after = pd_partition_point(i, ranges->list.count, items[i].start <= address);
	return after && address < items[after - 1].end ? items[after - 1].owner : PD_NO_OWNER;
}

void pd_ranges_deinit(struct pd_ranges *ranges)
{
	free(ranges->list.items);
	*ranges = (struct pd_ranges){ 0 };
}
