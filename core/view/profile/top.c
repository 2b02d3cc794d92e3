/* `top`: a row for each function, the one with the most weight of its own first. */
#include "base/escape.h"
#include "stacks/functions.h"
#include "view/profile/columns.h"
#include "view/profile/profile.h"

enum {
	ROWS_PER_CHUNK = 1024
};

static void put_weight(struct pd_out *out, uint64_t weight, uint64_t whole)
{
	pd_out_percent(out, weight, whole, 2, 0);
	pd_out_char(out, '\t');
	pd_out_uint(out, weight);
	pd_out_char(out, '\t');
}

bool pd_render_event_top(struct pd_chunk *chunk)
{
	const struct pd_functions *functions =
		pd_functions_of(chunk->capture, chunk->argument, chunk->job);
	if (!functions)
		return false;
	struct pd_out *out = chunk->out;
	size_t first = chunk->number * ROWS_PER_CHUNK;
	size_t end = PD_MIN(first + ROWS_PER_CHUNK, functions->list.count);
	chunk->past_end = first > 0 && first >= end;
	if (first == 0)
		pd_out_string(out, "self%\tself\ttotal%\ttotal\tsymbol\tbinary\n");
	for (size_t i = first; i < end; i++) {
		const struct pd_function *function = &functions->list.items[i];
		put_weight(out, function->self, functions->weight);
		put_weight(out, function->total, functions->weight);
		pd_out_label(out, function->label);
		pd_out_char(out, '\t');
		pd_out_escaped(out, pd_binary_name(function->binary), "");
		pd_out_char(out, '\n');
	}
	return true;
}
