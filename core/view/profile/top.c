/* `top`: a row for each function, the one with the most weight of its own first. */
#include "profile/functions.h"
#include "view/profile/columns.h"
#include "view/profile/names.h"
#include "view/profile/views.h"

bool pd_render_top(struct pd_chunk *chunk)
{
	const struct pd_functions *functions PD_AUTO_RELEASE =
		pd_functions_of(chunk->query, chunk->argument, chunk->job);
	if (!functions)
		return false;
	struct pd_out *out = chunk->out;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, functions->list.count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_string(out, "self%\tself\ttotal%\ttotal\tsymbol\tbinary\tsamples\n");
	for (size_t i = first; i < end; i++) {
		const struct pd_function_weight *row = &functions->list.items[i];
		pd_out_weight_columns(out, row->self, functions->totals.weight);
		pd_out_weight_columns(out, row->total, functions->totals.weight);
		pd_out_function_columns(out, row->function);
		pd_out_char(out, '\t');
		pd_out_uint(out, row->samples);
		pd_out_char(out, '\n');
	}
	return true;
}
