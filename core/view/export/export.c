#include "view/export/export.h"

#include "rewrite/export/export.h"

static bool render_export(struct pd_chunk *chunk)
{
	const struct pd_export *export = pd_export_of(chunk->capture, chunk->job);
	if (!export)
		return false;
	chunk->past_end = chunk->number >= export->pieces.count;
	return chunk->past_end || pd_export_read(export, chunk->number, chunk->out, chunk->job);
}

const struct pd_row pd_export_rows[] = {
	{ "perf.data", render_export, .flags = PD_CHUNKED },
	{ 0 },
};

bool pd_offer_export(struct pd_listing *listing)
{
	return pd_offer(listing, NULL, 0);
}
