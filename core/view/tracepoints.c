#include "view/tracepoints.h"

#include "base/escape.h"
#include "base/number.h"
#include "trace/formats.h"
#include "trace/print/text.h"
#include "view/problems.h"

/** NULL if the event has none, or if the job has failed. */
static const struct pd_trace_format *format_of(struct pd_capture *capture, uint64_t attr,
					       struct pd_job *job)
{
	const struct pd_event *event = capture->events.list[attr];
	if (event->attr.type != PD_TYPE_TRACEPOINT)
		return NULL;
	const struct pd_tracepoints *tracepoints = pd_tracepoints_of(capture, job);
	return tracepoints ? pd_trace_format_of(tracepoints, event) : NULL;
}

bool pd_offer_with_format(struct pd_listing *listing)
{
	if (format_of(listing->capture, listing->argument, listing->job))
		return pd_offer(listing, NULL, listing->argument);
	return !pd_failed(&listing->job->error);
}

bool pd_render_format(struct pd_chunk *chunk)
{
	const struct pd_trace_format *format =
		format_of(chunk->capture, chunk->argument, chunk->job);
	/* These are the format's own, and harm nothing here. */
	if (format)
		pd_out_escaped_except(chunk->out, format->text, "\t\n\"\\");
	return !pd_failed(&chunk->job->error);
}

static void put_field_row(struct pd_out *out, const struct pd_trace_field *field)
{
	static const char *const kinds[] = {
		[PD_TRACE_SIGNED] = "signed", [PD_TRACE_UNSIGNED] = "unsigned",
		[PD_TRACE_HEX] = "hex",	      [PD_TRACE_STRING] = "string",
		[PD_TRACE_BYTES] = "bytes",
	};
	static const char *const arrays[] = {
		[PD_TRACE_SCALAR] = "none",	  [PD_TRACE_FIXED] = "fixed",
		[PD_TRACE_DATA_LOC] = "data_loc", [PD_TRACE_REL_LOC] = "rel_loc",
		[PD_TRACE_TAIL] = "tail",
	};
	pd_out_printf(out, "%s\t", field->name);
	pd_out_escaped(out, field->declaration, "");
	pd_out_printf(out, "\t%" PRIu32 "\t%" PRIu32 "\t%" PRIu32 "\t", field->offset, field->size,
		      field->element_size);
	if (field->array <= PD_TRACE_FIXED)
		pd_out_uint(out, field->size / field->element_size);
	else
		pd_out_char(out, '-');
	pd_out_printf(out, "\t%s\t%s\t%d\n", kinds[field->kind], arrays[field->array],
		      field->common);
}

bool pd_render_format_fields(struct pd_chunk *chunk)
{
	const struct pd_trace_format *format =
		format_of(chunk->capture, chunk->argument, chunk->job);
	if (!format)
		return !pd_failed(&chunk->job->error);
	pd_out_string(
		chunk->out,
		"name\tdeclaration\toffset\tsize\telement_size\tcount\tkind\tarray\tcommon\n");
	pd_each(field, &format->fields)
		put_field_row(chunk->out, field);
	return true;
}

bool pd_report_tracepoints(struct pd_chunk *chunk)
{
	const struct pd_events *events = &chunk->capture->events;
	for (size_t i = 0; i < events->count; i++) {
		const struct pd_event *event = events->list[i];
		if (event->attr.type != PD_TYPE_TRACEPOINT)
			continue;
		const struct pd_trace_format *format = format_of(chunk->capture, i, chunk->job);
		struct pd_error problem = { 0 };
		if (pd_failed(&chunk->job->error))
			return false;
		if (format)
			problem = format->problem;
		else
			pd_fail(&problem, PD_NOT_FOUND, event->offset,
				"the capture has no format with the ID %" PRIu64
				", so its fields are not decoded",
				event->attr.config);
		if (pd_failed(&problem))
			pd_report(chunk, "tracepoint", (const char *)event->name.data, 0, &problem);
	}
	return true;
}
