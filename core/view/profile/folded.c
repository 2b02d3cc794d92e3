/* `comm;outer;inner WEIGHT`. A chunk is a page of the tally. */
#include "base/number.h"
#include "stacks/tally.h"
#include "view/profile/profile.h"
#include "view/profile/views.h"

static void put_line(struct pd_out *out, const struct pd_label *labels,
		     const struct pd_folded *stack)
{
	size_t size = stack->count;
	for (size_t i = 0; i < stack->count; i++)
		size += labels[stack->labels[i]].size;
	char *at = pd_out_room(out, size);
	for (size_t i = 0; at && i < stack->count; i++) {
		const struct pd_label *label = &labels[stack->labels[i]];
		at = pd_copy_padded(at, label->text, label->size);
		*at++ = i + 1 < stack->count ? ';' : ' ';
	}
	out->size += size;
	pd_out_uint(out, stack->weight);
	pd_out_char(out, '\n');
}

static bool render(struct pd_chunk *chunk, enum pd_grouping grouping)
{
	const struct pd_tally *tally = pd_tally_of(chunk->capture, grouping, chunk->job);
	pd_buffer page = { 0 };
	bool ok = tally && pd_load_tally_page(tally, chunk->argument, chunk->number, &page,
					      &chunk->job->error);
	chunk->past_end = page.count == 0;
	for (const struct pd_folded *stack = NULL; ok && (stack = pd_next_folded(&page, stack));)
		put_line(chunk->out, tally->ranking.labels, stack);
	free(page.items);
	return ok;
}

bool pd_render_event_folded(struct pd_chunk *chunk)
{
	return render(chunk, PD_BY_EVENT);
}

bool pd_render_process_folded(struct pd_chunk *chunk)
{
	return render(chunk, PD_BY_PROCESS);
}
