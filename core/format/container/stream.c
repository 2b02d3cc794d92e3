#include "format/container/stream.h"

#include <stdio.h>

#include "format/container/resync.h"

void pd_stream_init(struct pd_stream *stream, const struct pd_capture *capture, uint32_t part,
		    struct pd_problems *problems)
{
	*stream = (struct pd_stream){ .problems = problems };
	pd_walker_init(&stream->walker, capture, part);
}

void pd_stream_deinit(struct pd_stream *stream)
{
	pd_walker_deinit(&stream->walker);
	pd_inflater_deinit(&stream->inflater);
	free(stream->pieces.items);
	*stream = (struct pd_stream){ 0 };
}

void pd_stream_resume(struct pd_stream *stream, struct pd_stream *earlier)
{
	stream->walker.offset = earlier->walker.offset;
	stream->inflater = earlier->inflater;
	stream->inflater_broken = earlier->inflater_broken;
	stream->pieces = earlier->pieces;
	stream->first_piece = earlier->first_piece;
	pd_walker_deinit(&earlier->walker);
	*earlier = (struct pd_stream){ 0 };
}

/** Keeps any damage, with what follows from it. */
static bool absorb(struct pd_stream *stream, const char *consequence, struct pd_error *err)
{
	if (pd_is_damage(err)) {
		size_t length = strlen(err->message);
		snprintf(err->message + length, sizeof(err->message) - length, "; %s", consequence);
	}
	return pd_absorb(stream->problems, "data", stream->walker.part, err);
}

/** Whether damage is sure to be no more than what the recorder has yet to finish. */
static bool is_unfinished(const struct pd_stream *stream, const struct pd_error *damage,
			  struct pd_error *err)
{
	const struct pd_walker *walker = &stream->walker;
	uint8_t type[4] = { 0 };
	if (stream->growth != PD_GROWS_AS_PIPE || damage->cause != PD_TRUNCATED)
		return stream->growth == PD_GROWS_AS_FILE;
	return walker->end - walker->offset < sizeof(type) ||
	       !pd_walker_read(walker, walker->offset, type, sizeof(type), err) ||
	       pd_is_known_type((uint32_t)pd_load(type, sizeof(type), walker->big_endian));
}

/** The first record of a gap may have looked like something else than the whole of it does. */
static void explain_gap(const struct pd_gap *gap, const struct pd_error *damage,
			struct pd_error *err)
{
	if (gap->is_text)
		pd_fail(err, PD_MALFORMED, damage->offset,
			"text stands between the records, as when a program prints to the same "
			"file");
	else if (damage->cause == PD_TRUNCATED)
		pd_fail(err, PD_MALFORMED, damage->offset,
			"a record's size is past the data's end");
	else
		pd_fail_with(err, damage);
}

/** Moves the walker past the damage that *err tells of. False if no record follows. */
static bool skip_damage(struct pd_stream *stream, struct pd_error *err)
{
	struct pd_walker *walker = &stream->walker;
	if (!pd_is_damage(err))
		return false;
	struct pd_error damage = *err;
	struct pd_gap gap;
	err->cause = PD_OK;
	if (is_unfinished(stream, &damage, err) || !pd_find_gap(walker, walker->end, &gap, err))
		return false;
	bool last = walker->offset + gap.extent.size == walker->end;
	if (last && stream->growth)
		return false;
	walker->offset += gap.extent.size;
	if (!gap.is_text)
		stream->problems->skipped_bytes += gap.extent.size;
	/* zstd would go on from what it has lost, and make up records. */
	bool breaks = !last && !gap.is_text && stream->inflater.stream && !stream->inflater_broken;
	stream->inflater_broken |= breaks;
	if (last)
		pd_fail_with(err, &damage);
	else
		explain_gap(&gap, &damage, err);
	char consequence[128];
	snprintf(consequence, sizeof(consequence), "the %s %" PRIu64 " bytes are not shown%s",
		 last ? "last" : "next", gap.extent.size,
		 breaks ? ", and later compressed records only as hex" : "");
	return absorb(stream, consequence, err) && !last;
}

static void end_stream(struct pd_stream *stream, struct pd_error *err)
{
	stream->ended = true;
	if (stream->growth)
		return;
	if (!stream->inflater_broken && pd_inflater_is_cut(&stream->inflater))
		pd_fail(err, PD_TRUNCATED, stream->inflater.outer.offset,
			"the compressed data ends inside a record");
	absorb(stream,
	       stream->inflater.inside_block ? "the records of its last zstd block are not shown"
					     : "that record is not shown",
	       err);
	if (stream->pieces.count)
		pd_fail(err, PD_TRUNCATED, stream->first_piece, "a split record has no end");
	absorb(stream, "it is not shown", err);
}

static bool give_up_inflating(struct pd_stream *stream, struct pd_record *record,
			      struct pd_error *err)
{
	stream->inflater_broken = true;
	*record = stream->inflater.outer;
	stream->problems->skipped_bytes += record->bytes.size;
	return absorb(stream, "this and later compressed records are shown as hex", err);
}

static void add_piece(struct pd_stream *stream, const struct pd_record *record,
		      struct pd_error *err)
{
	struct pd_cursor body = pd_record_body(record, err);
	if (stream->pieces.count == 0)
		stream->first_piece = record->offset;
	if (stream->pieces.count <= PD_MAX_RECORD_SIZE)
		pd_append(&stream->pieces, body.next, body.left, err);
}

/** Turns a SPLIT_END into the record that the pieces make, or leaves it if they make none. */
static bool join_pieces(struct pd_stream *stream, struct pd_record *record, struct pd_error *err)
{
	struct pd_record joined = *record;
	size_t size = stream->pieces.count;
	stream->pieces.count = 0;
	if (size >= PD_RECORD_HEADER_SIZE && size <= PD_MAX_RECORD_SIZE) {
		pd_record_frame(&joined, stream->pieces.items);
		joined.packed = true;
		if (joined.bytes.size == size && !pd_record_payload_size(&joined)) {
			*record = joined;
			return true;
		}
	}
	pd_fail(err, PD_MALFORMED, record->offset, "split pieces of %zu bytes make no record",
		size);
	return absorb(stream, "they are not shown", err);
}

/** The next record after expanding, but before joining. */
static bool next_expanded(struct pd_stream *stream, struct pd_record *record, bool walked,
			  struct pd_error *err)
{
	for (;; walked = false) {
		if (stream->inflating && pd_inflater_next(&stream->inflater, record, err))
			return true;
		if (stream->inflating) {
			stream->inflating = false;
			if (pd_failed(err))
				return give_up_inflating(stream, record, err);
		}
		if (!walked && (pd_failed(err) || !pd_walker_next(&stream->walker, record, err))) {
			if (skip_damage(stream, err))
				continue;
			end_stream(stream, err);
			return false;
		}
		if (!pd_is_compressed(record))
			return true;
		if (stream->inflater_broken) {
			stream->problems->skipped_bytes += record->bytes.size;
			return true;
		}
		if (!pd_inflater_feed(&stream->inflater, record, err))
			return give_up_inflating(stream, record, err);
		stream->inflating = true;
	}
}

bool pd_stream_unpack(struct pd_stream *stream, struct pd_record *record, bool walked,
		      struct pd_error *err)
{
	for (; !stream->ended && next_expanded(stream, record, walked, err); walked = false) {
		if (record->type == PD_RECORD_SPLIT_END)
			return join_pieces(stream, record, err);
		if (record->type != PD_RECORD_SPLIT)
			return true;
		add_piece(stream, record, err);
	}
	return false;
}
