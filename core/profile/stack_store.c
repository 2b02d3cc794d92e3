#include "profile/stack_store.h"

#include "base/search.h"

enum {
	WRITE_SIZE = 64 << 10,
	READ_SIZE = 32 << 10,
};

/** The frames that are not shared follow it. */
struct stack_header {
	uint64_t weight;
	uint64_t samples;
	uint64_t group;
	uint64_t label;
	uint32_t comm;
	uint32_t depth;
	uint32_t shared;
} __attribute__((packed));

_Static_assert(offsetof(struct stack_header, shared) == sizeof(struct pd_stack),
	       "it starts as a stack");

int pd_compare_frames(const struct pd_catalog *catalog, enum pd_detail detail, uint32_t a,
		      uint32_t b)
{
	if (detail == PD_BY_LOCATION)
		return pd_compare_locations(pd_location_at(catalog, a), pd_location_at(catalog, b));
	if (detail == PD_BY_FUNCTION)
		return pd_compare_functions(pd_frame_function(catalog, a),
					    pd_frame_function(catalog, b))
			       ?: PD_ORDER(a, b);
	return pd_compare_bytes(pd_name_at(catalog, a)->text, pd_name_at(catalog, b)->text);
}

bool pd_flush_stacks(struct pd_stack_writer *writer, struct pd_error *err)
{
	size_t size = writer->pending.count;
	writer->pending.count = 0;
	return size == 0 || pd_spool_append(writer->spool, writer->pending.items, size, err);
}

bool pd_write_stack(struct pd_stack_writer *writer, const struct pd_stack *stack, uint32_t shared,
		    struct pd_error *err)
{
	pd_buffer *pending = &writer->pending;
	size_t own = 4 * (size_t)(stack->depth - shared);
	if (!pd_reserve(pending, pending->count + sizeof(struct stack_header) + own, err))
		return false;
	uint8_t *at = mempcpy(pending->items + pending->count, stack, sizeof(*stack));
	at = mempcpy(at, &shared, sizeof(shared));
	memcpy(at, stack->frames + shared, own);
	pending->count += sizeof(struct stack_header) + own;
	return pending->count < WRITE_SIZE || pd_flush_stacks(writer, err);
}

/** Consumes the next bytes. NULL on failure. */
static const uint8_t *take(struct pd_stack_cursor *cursor, size_t size, struct pd_job *job)
{
	if (cursor->at + size > cursor->bytes.count) {
		struct pd_extent extent = { cursor->next, PD_MIN(cursor->end - cursor->next,
								 PD_MAX(size, READ_SIZE)) };
		cursor->at = 0;
		if (!pd_keep_going(job) ||
		    !pd_source_load(cursor->source, extent, &cursor->bytes, &job->error))
			return NULL;
	}
	cursor->at += size;
	cursor->next += size;
	return cursor->bytes.items + cursor->at - size;
}

static const struct pd_stack *decode(struct pd_stack_cursor *cursor, struct pd_job *job)
{
	struct stack_header header;
	const uint8_t *bytes = take(cursor, sizeof(header), job);
	if (!bytes)
		return NULL;
	memcpy(&header, bytes, sizeof(header));
	size_t own = 4 * (size_t)(header.depth - header.shared);
	bytes = take(cursor, own, job);
	if (!bytes || !pd_reserve(&cursor->stack, pd_stack_size(header.depth), &job->error))
		return NULL;
	struct pd_stack *stack = memcpy(cursor->stack.items, &header, sizeof(*stack));
	memcpy(stack->frames + header.shared, bytes, own);
	cursor->shared = header.shared;
	return stack;
}

const struct pd_stack *pd_next_stack(struct pd_stack_cursor *cursor, struct pd_job *job)
{
	bool is_first = cursor->next <= cursor->start;
	while (cursor->next < cursor->start) {
		if (!decode(cursor, job))
			return NULL;
	}
	const struct pd_stack *stack = cursor->next < cursor->end ? decode(cursor, job) : NULL;
	if (is_first)
		cursor->shared = 0;
	return stack;
}

void pd_stack_cursor_deinit(struct pd_stack_cursor *cursor)
{
	free(cursor->bytes.items);
	free(cursor->stack.items);
	*cursor = (struct pd_stack_cursor){ 0 };
}

static size_t first_page(const struct pd_profile *profile, uint64_t group)
{
	return pd_partition_point(i, profile->pages.count, profile->pages.items[i].group < group);
}

static size_t end_page(const struct pd_profile *profile, uint64_t group)
{
	return pd_partition_point(i, profile->pages.count, profile->pages.items[i].group <= group);
}

size_t pd_page_count(const struct pd_profile *profile, uint64_t group)
{
	return end_page(profile, group) - first_page(profile, group);
}

struct pd_group_totals pd_totals_of(const struct pd_profile *profile, uint64_t group)
{
	if (pd_page_count(profile, group) == 0)
		return (struct pd_group_totals){ 0 };
	return profile->pages.items[end_page(profile, group) - 1].so_far;
}

static struct pd_stack_cursor cursor_over(const struct pd_profile *profile, size_t first,
					  size_t end)
{
	if (first >= end)
		return (struct pd_stack_cursor){ 0 };
	const struct pd_profile_page *pages = profile->pages.items;
	return (struct pd_stack_cursor){ .source = &profile->stacks.source,
					 .next = pages[first].restart,
					 .start = pages[first].start,
					 .end = pages[end - 1].end };
}

struct pd_stack_cursor pd_stacks_of(const struct pd_profile *profile, uint64_t group)
{
	return cursor_over(profile, group == PD_ALL_GROUPS ? 0 : first_page(profile, group),
			   end_page(profile, group));
}

struct pd_stack_cursor pd_stacks_of_page(const struct pd_profile *profile, uint64_t group,
					 size_t page)
{
	size_t first = first_page(profile, group) + page;
	return cursor_over(profile, first, PD_MIN(first + 1, end_page(profile, group)));
}
