/* events/NAME/lbr/: what the event's branch stacks add up to. */
#include "base/escape.h"
#include "base/number.h"
#include "profile/branches/branch_stacks.h"
#include "profile/catalog.h"
#include "view/consumers/consumers.h"
#include "view/consumers/optimisers.h"
#include "view/profile/views.h"

static void write_names(struct pd_out *out, const struct pd_edge_end *end)
{
	pd_out_char(out, '\t');
	pd_out_escaped(out,
		       end->symbol ? pd_clip_name(end->symbol->name) : pd_bytes_of(PD_UNKNOWN_NAME),
		       ";");
	pd_out_char(out, '\t');
	pd_out_escaped(out, pd_binary_name(end->binary), "");
}

static bool render_branches(struct pd_chunk *chunk)
{
	const struct pd_branch_counts *counts PD_AUTO_RELEASE =
		pd_branch_counts_of(chunk->query, chunk->argument, chunk->job);
	if (!counts)
		return false;
	struct pd_out *out = chunk->out;
	size_t first, end;
	pd_items_of_chunk(chunk, counts->branches.count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_string(out, "count\tmispredicted\tfrom\tto\t"
				   "from_symbol\tfrom_binary\tto_symbol\tto_binary\n");
	for (size_t i = first; i < end; i++) {
		const struct pd_edge *branch = counts->branches.items[i];
		pd_out_uint(out, branch->count);
		pd_out_char(out, '\t');
		pd_out_uint(out, branch->mispredicted);
		pd_out_string(out, "\t0x");
		pd_out_hex(out, branch->from.address);
		pd_out_string(out, "\t0x");
		pd_out_hex(out, branch->to.address);
		write_names(out, &branch->from);
		write_names(out, &branch->to);
		pd_out_char(out, '\n');
	}
	return true;
}

static bool render_for_optimiser(struct pd_chunk *chunk)
{
	const struct pd_branch_counts *counts PD_AUTO_RELEASE =
		pd_branch_counts_of(chunk->query, chunk->node->parent->argument, chunk->job);
	if (counts)
		pd_write_optimiser_file(chunk, &counts->edges);
	return counts;
}

static bool offer_for_optimisers(struct pd_listing *listing)
{
	const struct pd_branch_counts *counts PD_AUTO_RELEASE =
		pd_branch_counts_of(listing->query, listing->argument, listing->job);
	return counts && pd_offer_optimiser_files(listing, &counts->edges);
}

const struct pd_row pd_lbr_rows[] = {
	{ "branches", render_branches, .flags = PD_CHUNKED | PD_LIMITED },
	{ .render = render_for_optimiser, .offer = offer_for_optimisers },
	{ 0 },
};

bool pd_offer_lbr(struct pd_listing *listing)
{
	return listing->query->source != &pd_sample_source ||
	       !pd_records_branches(listing->capture->events.list[listing->argument]) ||
	       pd_offer(listing, NULL, listing->argument);
}
