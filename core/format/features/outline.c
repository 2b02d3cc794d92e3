#include "format/features/outline.h"

#include "format/analysis.h"

enum {
	PIECE_SIZE = 256 << 10,
	ITEM_HEAD_SIZE = 24,
};

/** What describing one piece came to. */
struct findings {
	uint64_t rest;
	struct pd_error damage;
	struct pd_error unknown;
};

static void note_trailing_bytes(struct pd_feature_reading *r)
{
	if (pd_all_zero((struct pd_bytes){ r->cur.next, r->cur.left }))
		pd_read_rest(&r->cur);
	if (pd_feature_accept(r) && r->cur.left)
		pd_fail(r->cur.err, PD_UNSUPPORTED, r->cur.offset,
			"%zu bytes follow the last known field", r->cur.left);
}

static bool describe(struct pd_capture *capture, const struct pd_feature *feature,
		     struct pd_extent piece, struct pd_out *out, struct findings *found,
		     struct pd_job *job)
{
	const struct pd_feature_kind *kind = pd_feature_kind_of(feature->number);
	struct pd_feature part = *feature;
	part.extent = (struct pd_extent){ feature->extent.offset + piece.offset, piece.size };
	part.offset += piece.offset;
	pd_buffer buffer = { 0 };
	struct pd_sink sink;
	pd_sink_init(&sink, out, PD_LINES);
	struct pd_feature_reading r = {
		.capture = capture,
		.feature = feature,
		.cur = pd_feature_load(capture, &part, &buffer, &found->damage),
		.sink = &sink,
		.shown = part.offset,
		.unknown = &found->unknown,
		.job = job,
	};
	bool has_content = piece.size || kind->may_be_empty;
	if (has_content && kind->fields)
		pd_feature_fields(&r, kind->fields);
	if (has_content && kind->describe && pd_cursor_ok(&r.cur))
		kind->describe(&r);
	note_trailing_bytes(&r);
	if (!sink.follows && piece.offset == 0 && pd_cursor_ok(&r.cur))
		pd_put_word(&sink, "empty", "yes");
	pd_end_line(&sink);
	free(buffer.items);
	found->rest = r.shown - feature->offset;
	return pd_pass_on_failure(&job->error, &found->damage) && !pd_failed(&job->error);
}

/** The piece that starts at a position. An item that cannot be measured takes all that is left. */
static struct pd_extent cut_piece(const struct pd_capture *capture,
				  const struct pd_feature *feature, uint64_t start,
				  struct pd_error *err)
{
	const struct pd_feature_kind *kind = pd_feature_kind_of(feature->number);
	uint64_t left = feature->extent.size - start;
	uint64_t size = 0;
	while (kind->item_size && left > PIECE_SIZE && size < PIECE_SIZE) {
		uint8_t room[ITEM_HEAD_SIZE];
		struct pd_bytes head = { room, PD_MIN(sizeof(room), left - size) };
		struct pd_error damage = { 0 };
		if (!pd_source_read(&feature->source, feature->extent.offset + start + size, room,
				    head.size, err))
			break;
		uint64_t item = kind->item_size(
			pd_cursor_over(head, 0, capture->header.big_endian, &damage));
		if (pd_failed(&damage) || item > left - size)
			break;
		size += item;
	}
	return (struct pd_extent){ start, size ?: left };
}

static bool walk_pieces(struct pd_capture *capture, struct pd_outline *outline, struct pd_job *job)
{
	const struct pd_feature *feature = outline->feature;
	struct findings found = { 0 };
	do {
		struct pd_out nowhere = { .counting = true };
		struct pd_extent piece = cut_piece(capture, feature, found.rest, &job->error);
		if (!pd_keep_going(job) || !pd_push(&outline->pieces, piece, &job->error) ||
		    !describe(capture, feature, piece, &nowhere, &found, job))
			return false;
	} while (found.rest < feature->extent.size && !pd_failed(&found.damage));
	outline->rest = found.rest;
	outline->damage = found.damage;
	outline->unknown = found.unknown;
	return true;
}

static bool fill_outline(struct pd_capture *capture, struct pd_outline *outline, struct pd_job *job)
{
	const struct pd_feature *feature = outline->feature;
	const struct pd_feature_kind *kind = pd_feature_kind_of(feature->number);
	bool lost = feature->cut && feature->extent.size == 0;
	if (!kind)
		pd_fail(&outline->unknown, PD_UNSUPPORTED, feature->offset,
			"unknown feature %" PRIu32 ": %" PRIu64 " bytes, shown as hex",
			feature->number, feature->extent.size);
	else if (!lost && (kind->fields || kind->describe) && !walk_pieces(capture, outline, job))
		return false;
	if (feature->cut)
		pd_fail(&outline->damage, PD_TRUNCATED, feature->offset + feature->extent.size,
			"the capture ends before this feature does");
	return true;
}

static void destroy_outline(void *result)
{
	struct pd_outline *outline = result;
	free(outline->pieces.items);
	free(outline);
}

static void *build_outline(struct pd_capture *capture, uint64_t number, struct pd_job *job)
{
	struct pd_outline *outline = pd_allocate(1, sizeof(*outline), &job->error);
	if (!outline)
		return NULL;
	if (pd_feature_find(capture, (unsigned)number, &outline->feature, job) &&
	    fill_outline(capture, outline, job))
		return outline;
	destroy_outline(outline);
	return NULL;
}

const struct pd_outline *pd_outline_feature(struct pd_capture *capture, unsigned number,
					    struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_outline, destroy_outline };
	return pd_analyse(capture, &analysis, number, job);
}

bool pd_describe_piece(struct pd_capture *capture, const struct pd_outline *outline, size_t piece,
		       struct pd_out *out, struct pd_job *job)
{
	struct findings found = { 0 };
	return describe(capture, outline->feature, outline->pieces.items[piece], out, &found, job);
}
