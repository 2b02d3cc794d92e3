#include "view/record_line.h"

#include "format/records/describe.h"
#include "format/records/sample_inline.h"
#include "trace/payload.h"

void pd_line_writer_init(struct pd_line_writer *writer, struct pd_capture *capture,
			 struct pd_out *out, enum pd_style style, struct pd_job *job)
{
	writer->capture = capture;
	writer->job = job;
	writer->tracepoints = NULL;
	pd_sink_init(&writer->sink, out, style);
}

static void put_damage(const struct pd_record *record, struct pd_sink *sink,
		       struct pd_error *problem)
{
	struct pd_cursor body = pd_record_body(record, problem);
	pd_put_text(sink, "damage", pd_bytes_of(problem->message));
	pd_put_bytes(sink, "bytes", (struct pd_bytes){ body.next, body.left });
}

/** Keeps the bytes that were not understood in sight. Zeros after the last field are padding. */
static void put_extra(const struct pd_record *record, struct pd_bytes extra, struct pd_sink *sink,
		      struct pd_error *problem)
{
	if (pd_all_zero(extra))
		return;
	pd_put_bytes(sink, "extra", extra);
	pd_fail(problem, PD_UNSUPPORTED, record->offset,
		"%zu bytes follow the last known field; they are shown as extra=", extra.size);
}

/** The formats wait for the first tracepoint sample, as finding them in a pipe can take a pass. */
static void put_raw(struct pd_line_writer *writer, const struct pd_sample *sample,
		    struct pd_error *problem)
{
	if (!pd_has_payload(sample)) {
		pd_put_bytes(&writer->sink, "raw", sample->raw);
		return;
	}
	if (!writer->tracepoints)
		writer->tracepoints = pd_tracepoints_of(writer->capture, writer->job);
	if (writer->tracepoints)
		pd_describe_payload(writer->tracepoints, sample, &writer->sink, problem);
}

static void write_sample(struct pd_line_writer *writer, const struct pd_record *record,
			 struct pd_error *problem)
{
	struct pd_sample sample;
	pd_read_sample_inline(&writer->capture->events, record, &sample, problem);
	pd_describe_sample(writer->capture, record, &sample, &writer->sink);
	bool damaged = pd_failed(problem);
	if (sample.has & PD_SAMPLE_RAW)
		put_raw(writer, &sample, problem);
	if (damaged)
		put_damage(record, &writer->sink, problem);
	else if (sample.extra.size)
		put_extra(record, sample.extra, &writer->sink, problem);
	if (sample.stray)
		pd_fail(problem, PD_MALFORMED, record->offset,
			"no event has the ID %" PRIu64 "; it is read as the first event's",
			sample.who.id);
}

static void write_other(struct pd_line_writer *writer, const struct pd_record *record,
			struct pd_error *problem)
{
	struct pd_bytes extra = pd_describe_record(writer->capture, record, &writer->sink, problem);
	if (pd_failed(problem))
		put_damage(record, &writer->sink, problem);
	else
		put_extra(record, extra, &writer->sink, problem);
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
		write_other(writer, record, problem);
}
