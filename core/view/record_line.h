/* A record's line, the same in every view that shows records. */
#pragma once

#include "base/run.h"
#include "format/capture.h"

struct pd_line_writer {
	struct pd_capture *capture;
	struct pd_job *job;
	const struct pd_tracepoints *tracepoints;
	struct pd_sink sink;
};

/** Once for a chunk. */
void pd_line_writer_init(struct pd_line_writer *writer, struct pd_capture *capture,
			 struct pd_out *out, enum pd_style style, struct pd_job *job);

/**
 * Writes all of a record's fields, between the caller's pd_begin_line() and pd_end_line().
 * Afterwards *problem says what is wrong with the record, if anything; it need not be cleared.
 * The writer's job can fail too: check it at the end of the chunk.
 */
void pd_write_record(struct pd_line_writer *writer, const struct pd_record *record,
		     struct pd_error *problem);

/** The keys that place something in the capture: its offset, and in a directory its file. */
PD_INLINE void pd_put_place(const struct pd_capture *capture, uint32_t part, uint64_t offset,
			    struct pd_sink *sink)
{
	struct pd_run run = pd_begin_run(sink, 0);
	if (offset != PD_NO_OFFSET)
		pd_run_hex(&run, "offset", offset);
	pd_end_run(sink, &run);
	if (capture->header.form == PD_FORM_DIRECTORY)
		pd_put_word(sink, "part", capture->parts.items[part].name);
}
