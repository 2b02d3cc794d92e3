#include "view/record_line.h"

#include "format/describe.h"

bool pd_line_writer_init(struct pd_line_writer *writer, struct pd_capture *capture,
			 struct pd_out *out, enum pd_style style, struct pd_job *job)
{
	writer->capture = capture;
	pd_sink_init(&writer->sink, out, style);
	return true;
}

void pd_put_place(const struct pd_capture *capture, uint32_t part, uint64_t offset,
		  struct pd_sink *sink)
{
	struct pd_run run = pd_begin_run(sink, 0);
	if (offset != PD_NO_OFFSET)
		pd_run_hex(&run, "offset", offset);
	pd_end_run(sink, &run);
	if (capture->header.form == PD_FORM_DIRECTORY)
		pd_put_word(sink, "part", capture->parts.items[part].name);
}

/** Keeps the bytes that were not understood in sight. Zeros after the last field are padding. */
static void put_leftovers(const struct pd_record *record, struct pd_bytes extra,
			  struct pd_sink *sink, struct pd_error *problem)
{
	if (pd_failed(problem)) {
		struct pd_cursor body = pd_record_body(record, problem);
		pd_put_text(sink, "damage", pd_bytes_of(problem->message));
		pd_put_bytes(sink, "bytes", (struct pd_bytes){ body.next, body.left });
	} else if (!pd_all_zero(extra)) {
		pd_put_bytes(sink, "extra", extra);
		pd_fail(problem, PD_UNSUPPORTED, record->offset,
			"%zu bytes follow the last known field; they are shown as extra=",
			extra.size);
	}
}

static void write_sample(struct pd_line_writer *writer, const struct pd_record *record,
			 struct pd_error *problem)
{
	struct pd_sample sample;
	pd_read_sample(&writer->capture->events, record, &sample, problem);
	pd_describe_sample(writer->capture, record, &sample, &writer->sink);
	if (sample.has & PD_SAMPLE_RAW)
		pd_put_bytes(&writer->sink, "raw", sample.raw);
	if (pd_failed(problem) || sample.extra.size)
		put_leftovers(record, sample.extra, &writer->sink, problem);
	if (sample.stray)
		pd_fail(problem, PD_MALFORMED, record->offset,
			"no event has the ID %" PRIu64 "; it is read as the first event's",
			sample.who.id);
}

void pd_write_record(struct pd_line_writer *writer, const struct pd_record *record,
		     struct pd_error *problem)
{
	struct pd_sink *sink = &writer->sink;
	problem->cause = PD_OK;
	pd_put_place(writer->capture, record->part, record->offset, sink);
	if (record->type == PD_RECORD_SAMPLE)
		write_sample(writer, record, problem);
	else
		put_leftovers(record, pd_describe_record(writer->capture, record, sink, problem),
			      sink, problem);
}
