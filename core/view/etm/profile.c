/* etm/profile/: a trace's counts for AutoFDO and BOLT, for all binaries and for each. */
#include "etm/profile.h"

#include "view/consumers/optimisers.h"
#include "view/etm/files.h"

static void write_gaps(struct pd_out *out, const struct pd_etm_profile *profile)
{
	struct pd_sink sink;
	pd_sink_init(&sink, out, PD_LOGFMT);
	pd_each(gap, &profile->gaps) {
		pd_out_string(out, "// ");
		pd_put_etm_gap(&sink, gap->gap);
		pd_put_uint(&sink, "count", gap->count);
		if (gap->binary)
			pd_put_text(&sink, "file", gap->binary->name);
		pd_end_line(&sink);
	}
}

/** A chunk for each binary, and then one for the gaps. */
static bool render_all(struct pd_chunk *chunk, enum pd_edge_format format)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(chunk->capture, chunk->job);
	if (!profile)
		return false;
	size_t count = profile->edges.binaries.count;
	const struct pd_binary_edges *edges =
		chunk->number < count ? &profile->edges.binaries.items[chunk->number] : NULL;
	/* BOLT reads no comments, so they are left out where it could read the file. */
	bool for_bolt = format == PD_FOR_BOLT;
	if (chunk->number == 0 && count > 1)
		pd_out_string(chunk->out, "// The tools take one binary at a time: by-binary/ has "
					  "a file for each.\n");
	if (edges)
		pd_write_edges(chunk->out, edges, format);
	if (edges && for_bolt && count > 1)
		pd_write_binary_comment(chunk->out, edges->binary);
	if (chunk->number == count && (!for_bolt || count != 1))
		write_gaps(chunk->out, profile);
	chunk->past_end = chunk->number > count;
	return true;
}

static bool render_autofdo(struct pd_chunk *chunk)
{
	return render_all(chunk, PD_AS_SIMPLEPERF);
}

static bool render_bolt(struct pd_chunk *chunk)
{
	return render_all(chunk, PD_FOR_BOLT);
}

static bool render_one(struct pd_chunk *chunk)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(chunk->capture, chunk->job);
	if (profile)
		pd_write_optimiser_file(chunk, &profile->edges);
	return profile;
}

static bool offer_binaries(struct pd_listing *listing)
{
	const struct pd_etm_profile *profile = pd_etm_profile_of(listing->capture, listing->job);
	return profile && pd_offer_optimiser_files(listing, &profile->edges);
}

static const struct pd_row binary_rows[] = {
	{ .render = render_one, .offer = offer_binaries },
	{ 0 },
};

const struct pd_row pd_etm_profile_rows[] = {
	{ "autofdo", render_autofdo, .flags = PD_CHUNKED },
	{ "bolt", render_bolt, .flags = PD_CHUNKED },
	{ "by-binary", .rows = binary_rows },
	{ 0 },
};
