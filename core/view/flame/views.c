#include <math.h>

#include "view/flame/diff.h"
#include "view/flame/flame.h"
#include "view/flame/graph.h"
#include "view/profile/columns.h"
#include "view/profile/names.h"
#include "view/profile/views.h"

/** Releases the graph, which is NULL after a failure. */
static bool put_graph(struct pd_out *out, const struct pd_graph *graph)
{
	if (graph)
		pd_put_graph_as_svg(out, graph);
	pd_release(graph);
	return graph;
}

bool pd_render_flamegraph(struct pd_chunk *chunk)
{
	return put_graph(chunk->out, pd_graph_of(chunk->query, chunk->argument, chunk->job));
}

bool pd_render_diff_graph(struct pd_chunk *chunk)
{
	return put_graph(chunk->out, pd_diff_graph_of(chunk->query, chunk->argument, chunk->job));
}

static void put_change(struct pd_out *out, double change)
{
	const uint64_t whole = 10000; /* So that a step is the last digit. */
	uint64_t steps = (uint64_t)llround(fabs(change) * (double)whole);
	if (steps)
		pd_out_char(out, change > 0 ? '+' : '-');
	pd_out_percent(out, steps, whole, 2, 0);
}

static void put_row(struct pd_out *out, const struct pd_diff *diff, const struct pd_diff_row *row)
{
	put_change(out, row->change);
	pd_out_char(out, '\t');
	pd_out_percent(out, row->self[PD_BASE], diff->sides[PD_BASE].weight, 2, 0);
	pd_out_char(out, '\t');
	pd_out_percent(out, row->self[PD_NOW], diff->sides[PD_NOW].weight, 2, 0);
	pd_out_printf(out, "\t%" PRIu64 "\t%" PRIu64 "\t", row->self[PD_BASE], row->self[PD_NOW]);
	pd_out_name(out, row->name, ";");
	pd_out_char(out, '\t');
	pd_out_escaped(out, pd_diff_binary_name(row), "");
	pd_out_char(out, '\n');
}

bool pd_render_diff(struct pd_chunk *chunk)
{
	const struct pd_diff *diff PD_AUTO_RELEASE =
		pd_diff_of(chunk->query, chunk->argument, chunk->job);
	if (!diff)
		return false;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, diff->rows.count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_string(chunk->out, "change%\tbase%\tnow%\tbase\tnow\tsymbol\tbinary\n");
	for (size_t i = first; i < end; i++)
		put_row(chunk->out, diff, &diff->rows.items[i]);
	return true;
}

/** A diff that cannot be made is not listed. Whoever asks for it by name is told why. */
bool pd_offer_diff(struct pd_listing *listing)
{
	struct pd_job job = *listing->job;
	if (pd_base_event_of(listing->query, listing->argument, &job))
		return pd_offer(listing, NULL, listing->argument);
	return (job.error.cause == PD_NOT_FOUND && !listing->wanted) ||
	       pd_fail_with(&listing->job->error, &job.error);
}
