#include "view/export/export.h"

#include "rewrite/export/archive.h"
#include "rewrite/export/export.h"
#include "view/export/texts.h"

static bool render_export(struct pd_chunk *chunk, enum pd_export_form form)
{
	PD_AUTO_RELEASE const struct pd_export *export =
		pd_export_of(chunk->query, form, chunk->job);
	if (!export)
		return false;
	chunk->past_end = chunk->number >= export->pieces.count;
	return chunk->past_end || pd_export_read(export, chunk->number, chunk->out, chunk->job);
}

static bool render_plain(struct pd_chunk *chunk)
{
	return render_export(chunk, PD_EXPORT_PLAIN);
}

static bool render_compact(struct pd_chunk *chunk)
{
	return render_export(chunk, PD_EXPORT_COMPACT);
}

static bool render_redacted(struct pd_chunk *chunk)
{
	return render_export(chunk, PD_EXPORT_REDACTED);
}

static bool render_archive(struct pd_chunk *chunk)
{
	PD_AUTO_RELEASE const struct pd_archive *archive = pd_archive_of(chunk->query, chunk->job);
	if (!archive)
		return false;
	chunk->past_end = chunk->number >= archive->pieces;
	return chunk->past_end || pd_archive_read(archive, chunk->number, chunk->out, chunk->job);
}

const struct pd_row pd_export_rows[] = {
	{ "perf.data", render_plain, .flags = PD_CHUNKED },
	{ "compact.data", render_compact, .flags = PD_CHUNKED },
	{ "redacted.data", render_redacted, .flags = PD_CHUNKED },
	{ "redacted.names", pd_render_redacted_names },
	{ "binaries.tar", render_archive, .flags = PD_CHUNKED },
	{ "left-out", pd_render_left_out },
	{ 0 },
};

bool pd_offer_export(struct pd_listing *listing)
{
	return pd_offer(listing, NULL, 0);
}
