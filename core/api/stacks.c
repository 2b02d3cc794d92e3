/* The public way through a query's stacks. */
#include "profile/profile.h"

struct pd_stacks {
	struct pd_capture *capture;
	const struct pd_profile *profile;
	struct pd_stack_cursor cursor;
	struct pd_stack_item item;
	PD_VECTOR(struct pd_stack_frame) frames;
};

static const struct pd_query *parse_filters(struct pd_capture *capture, const char *filters,
					    struct pd_job *job)
{
	char *copy = strdup(filters ?: "");
	if (!copy) {
		pd_fail_memory(&job->error);
		return NULL;
	}
	const struct pd_query *query = pd_whole_query(capture, job);
	char *rest = copy;
	for (const char *filter; query && (filter = strsep(&rest, "/"));)
		query = *filter ? pd_narrow_query(query, filter, job) : query;
	free(copy);
	return query;
}

struct pd_stacks *pd_stacks_create(struct pd_capture *capture, const char *filters,
				   struct pd_job *job)
{
	const struct pd_query *query = parse_filters(capture, filters, job);
	const struct pd_profile *profile =
		query ? pd_profile_of(query, &pd_stacks_by_location, job) : NULL;
	struct pd_stacks *stacks = profile ? pd_allocate(1, sizeof(*stacks), &job->error) : NULL;
	if (stacks)
		*stacks = (struct pd_stacks){ capture, profile,
					      pd_stacks_of(profile, PD_ALL_GROUPS) };
	else
		pd_release(profile);
	return stacks;
}

void pd_stacks_destroy(struct pd_stacks *stacks)
{
	if (!stacks)
		return;
	pd_stack_cursor_deinit(&stacks->cursor);
	pd_release(stacks->profile);
	free(stacks->frames.items);
	free(stacks);
}

static bool add_frames(struct pd_stacks *stacks, const struct pd_location *location,
		       struct pd_job *job)
{
	for (size_t i = 0; i < location->line_count; i++) {
		const struct pd_source_line *line = &location->lines[i];
		struct pd_stack_frame frame = {
			.function = (const char *)line->function->name->text.data,
			.binary =
				location->binary ? (const char *)location->binary->name.data : NULL,
			.address = location->elf_address,
			.file = line->file,
			.line = line->line,
			.is_inlined = i + 1 < location->line_count,
			.in_kernel = line->function->kind == PD_CODE_KERNEL,
		};
		if (!pd_push(&stacks->frames, frame, &job->error))
			return false;
	}
	return true;
}

const struct pd_stack_item *pd_stacks_next(struct pd_stacks *stacks, struct pd_job *job)
{
	const struct pd_catalog *catalog = stacks->profile->catalog;
	const struct pd_stack *stack = pd_next_stack(&stacks->cursor, job);
	if (!stack)
		return NULL;
	stacks->frames.count = 0;
	for (size_t i = stack->depth; i-- > 0;) {
		if (!add_frames(stacks, pd_location_at(catalog, stack->frames[i]), job))
			return NULL;
	}
	stacks->item = (struct pd_stack_item){
		.event = (const char *)stacks->capture->events.list[stack->group]->name.data,
		.pid = (int32_t)(stack->label >> 32),
		.tid = (int32_t)stack->label,
		.comm = (const char *)pd_name_at(catalog, stack->comm)->text.data,
		.weight = stack->weight,
		.samples = stack->samples,
		.frames = stacks->frames.items,
		.frame_count = stacks->frames.count,
	};
	return &stacks->item;
}
