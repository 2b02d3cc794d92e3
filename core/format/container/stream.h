/* The records of one part as users see them: expanded, and joined from simpleperf's pieces. */
#pragma once

#include "format/container/inflater.h"
#include "format/container/walker.h"
#include "format/problem.h"

/** What may lie at the end of a part that is still being recorded. The stream stops before it. */
enum pd_growth {
	PD_COMPLETE,
	PD_GROWS_AS_PIPE, /* A part of a record, or text that no record follows yet. */
	PD_GROWS_AS_FILE /* Any damage: it is the features, until the header says where they are. */
};

struct pd_stream {
	enum pd_growth growth;
	struct pd_problems *problems;
	struct pd_walker walker;
	struct pd_inflater inflater;
	bool inflating;
	bool inflater_broken; /* Compressed records then stand for themselves. */
	bool ended;
	pd_buffer pieces;
	uint64_t first_piece;
};

void pd_stream_init(struct pd_stream *stream, const struct pd_capture *capture, uint32_t part,
		    struct pd_problems *problems);
void pd_stream_deinit(struct pd_stream *stream);

/** Goes on where a stream over an earlier state of the part has stopped, and ends that one. */
void pd_stream_resume(struct pd_stream *stream, struct pd_stream *earlier);

/** pd_stream_next() for all but plain kernel records. `walked` says whether *record is fresh. */
bool pd_stream_unpack(struct pd_stream *stream, struct pd_record *record, bool walked,
		      struct pd_error *err);

/**
 * The next record, valid until the next call. False at the end, and on failure. Damage is no
 * failure: it goes to the problems, and the stream goes on as far as it can.
 */
PD_INLINE bool pd_stream_next(struct pd_stream *stream, struct pd_record *record,
			      struct pd_error *err)
{
	bool walked = !stream->inflating && pd_walker_next(&stream->walker, record, err);
	if (walked && record->type < PD_FIRST_TOOL_RECORD)
		return true;
	return pd_stream_unpack(stream, record, walked, err);
}
