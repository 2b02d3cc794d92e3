#include "view/export/export.h"

#include "rewrite/export/export.h"

enum {
	CHUNK_SIZE = 1 << 20
};

static bool render_export(struct pd_chunk *chunk)
{
	const struct pd_export *export = pd_export_of(chunk->capture, chunk->job);
	if (!export)
		return false;
	struct pd_extent extent = { (uint64_t)chunk->number * CHUNK_SIZE };
	chunk->past_end = extent.offset >= export->size;
	if (chunk->past_end)
		return true;
	extent.size = PD_MIN(export->size - extent.offset, CHUNK_SIZE);
	if (!chunk->out->counting)
		return pd_export_read(export, extent, chunk->out, chunk->job);
	chunk->out->size += extent.size;
	return true;
}

const struct pd_row pd_export_rows[] = {
	{ "perf.data", render_export, .flags = PD_CHUNKED },
	{ 0 },
};

bool pd_offer_export(struct pd_listing *listing)
{
	return pd_offer(listing, NULL, 0);
}
