/* `comm;outer;inner WEIGHT`. A chunk is a page of the profile. */
#include "base/number.h"
#include "profile/profile.h"
#include "view/profile/names.h"
#include "view/profile/views.h"

struct lines {
	struct pd_out *out;
	const struct pd_catalog *catalog;
	size_t start;		/* Of the last line. */
	PD_VECTOR(size_t) ends; /* Its size after each number of frames. */
};

/** The part that a line shares with the one before is copied from there. */
static bool put_line(struct lines *lines, const struct pd_stack *stack, size_t shared,
		     struct pd_error *err)
{
	struct pd_out *out = lines->out;
	if (!pd_reserve(&lines->ends, (size_t)stack->depth + 1, err))
		return false;
	size_t start = out->size;
	size_t *ends = lines->ends.items;
	if (shared) {
		char *at = pd_out_room(out, ends[shared]);
		if (at)
			memcpy(at, out->data + lines->start, ends[shared]);
		out->size += ends[shared];
	} else {
		pd_out_name(out, pd_name_at(lines->catalog, stack->comm), ";");
	}
	for (size_t i = shared; i < stack->depth; i++) {
		pd_out_char(out, ';');
		pd_out_name(out, pd_name_at(lines->catalog, stack->frames[i]), ";");
		ends[i + 1] = out->size - start;
	}
	pd_out_char(out, ' ');
	pd_out_uint(out, stack->weight);
	pd_out_char(out, '\n');
	lines->start = start;
	return true;
}

static bool render(struct pd_chunk *chunk, const struct pd_breakdown *breakdown)
{
	struct pd_job *job = chunk->job;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(chunk->query, breakdown, job);
	if (!profile)
		return false;
	chunk->past_end = chunk->number >= pd_page_count(profile, chunk->argument);
	struct lines lines = { chunk->out, profile->catalog };
	struct pd_stack_cursor cursor PD_AUTO_CURSOR =
		pd_stacks_of_page(profile, chunk->argument, chunk->number);
	const struct pd_stack *stack;
	while ((stack = pd_next_stack(&cursor, job)) &&
	       put_line(&lines, stack, cursor.shared, &job->error))
		continue;
	free(lines.ends.items);
	return !pd_failed(&job->error);
}

bool pd_render_folded(struct pd_chunk *chunk)
{
	return render(chunk, &pd_stacks_by_name);
}

bool pd_render_process_folded(struct pd_chunk *chunk)
{
	static const struct pd_breakdown by_process = { PD_BY_NAME, .by_comm = true,
							.by_process = true };
	return render(chunk, &by_process);
}
