/*
 * Every distinct stack of a capture with its weight, sorted. Each core fills a table of its own and
 * shelves it whenever it is full, and those runs are merged, so memory stays bounded even if no
 * stack comes twice.
 */
#pragma once

#include "stacks/table.h"

enum pd_grouping {
	PD_BY_EVENT,   /* A group is an attr number. */
	PD_BY_PROCESS, /* A group is a pd_process_group(). */
};

static inline uint64_t pd_process_group(int32_t pid, size_t event)
{
	return (uint64_t)(uint32_t)pid << 32 | event;
}

struct pd_tally {
	struct pd_ranking ranking; /* Has every label of the stacks. */
	struct pd_shelf stacks;
	PD_VECTOR(struct pd_map_entry) pages; /* Each page's group, and where the page ends. */
};

/** Takes a pass, the first time. */
const struct pd_tally *pd_tally_of(struct pd_capture *capture, enum pd_grouping grouping,
				   struct pd_job *job);

/** Loads a page of a group's stacks, about 256 KB as text. Past the last one, it is empty. */
bool pd_load_tally_page(const struct pd_tally *tally, uint64_t group, size_t number,
			pd_buffer *page, struct pd_error *err);

/** The page's first stack, or the one after a given one; NULL at the end. */
static inline const struct pd_folded *pd_next_folded(const pd_buffer *page,
						     const struct pd_folded *stack)
{
	size_t offset = 0;
	if (stack)
		offset = (size_t)((const uint8_t *)stack - page->items) +
			 pd_folded_size(stack->count);
	return offset < page->count ? (const struct pd_folded *)(page->items + offset) : NULL;
}
