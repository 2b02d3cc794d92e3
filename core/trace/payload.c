#include "trace/payload.h"

#include "trace/eventheader.h"
#include "trace/print/print.h"

/*
 * The kernel rounds an event up to its alignment of 8, and then perf adds 4 bytes to align the
 * record. Neither always clears what it adds.
 */
enum {
	MAX_STRUCT_PADDING = 7,
	MAX_PADDING = MAX_STRUCT_PADDING + 4
};

static bool is_padding(struct pd_bytes rest)
{
	return rest.size <= MAX_PADDING ||
	       pd_all_zero((struct pd_bytes){ rest.data + MAX_STRUCT_PADDING,
					      rest.size - MAX_STRUCT_PADDING });
}

static void describe_fields(struct pd_decoding *d)
{
	struct pd_sink *sink = d->sink;
	/* The keys were prepared with their prefix, so only JSON has an object to open. */
	if (sink->style == PD_JSON) {
		pd_key(sink, "trace");
		pd_out_char(sink->out, '{');
		sink->follows = false;
	}
	pd_describe_format_fields(d, d->format->fields.count);
	if (sink->style == PD_JSON)
		pd_end_object(sink);
}

/** Returns whether the fields cover the payload. */
static bool decode(struct pd_decoding *d, struct pd_error *problem)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	d->damage = &damage;
	d->budget = PD_BUDGET_PER_BYTE * d->raw.size;
	if (d->format->is_eventheader)
		pd_describe_eventheader(d);
	else
		describe_fields(d);
	d->damage = NULL;
	if (pd_failed(&damage)) {
		if (!pd_failed(problem))
			pd_put_text(d->sink, "damage", pd_bytes_of(damage.message));
		return pd_fail_with(problem, &damage);
	}
	/* A format's own problem is reported once, not for each sample. */
	if (pd_failed(&d->format->problem))
		return false;
	struct pd_bytes rest = { d->raw.data + d->end, d->raw.size - d->end };
	return is_padding(rest) ||
	       pd_fail(problem, PD_UNSUPPORTED, PD_NO_OFFSET,
		       "%zu bytes follow the payload's last field; all of it is shown as raw=",
		       rest.size);
}

static void describe(const struct pd_tracepoints *tracepoints, const struct pd_sample *sample,
		     struct pd_sink *sink, bool bare, struct pd_error *problem)
{
	struct pd_decoding d = {
		.format = pd_trace_format_of(tracepoints, sample->who.event),
		.raw = sample->raw,
		.sink = sink,
		.own_only = bare,
		.bare = bare,
	};
	if (!d.format || !decode(&d, problem))
		pd_put_bytes(sink, "raw", sample->raw);
}

void pd_describe_payload(const struct pd_tracepoints *tracepoints, const struct pd_sample *sample,
			 struct pd_sink *sink, struct pd_error *problem)
{
	describe(tracepoints, sample, sink, false, problem);
}

void pd_describe_own_fields(const struct pd_tracepoints *tracepoints,
			    const struct pd_sample *sample, struct pd_sink *sink)
{
	struct pd_error ignored;
	ignored.cause = PD_OK;
	struct pd_decoding d = { pd_trace_format_of(tracepoints, sample->who.event), sample->raw,
				 sink, .own_only = true };
	if (d.format)
		decode(&d, &ignored);
}

void pd_out_payload(struct pd_out *out, const struct pd_tracepoints *tracepoints,
		    const struct pd_sample *sample)
{
	if (!pd_has_payload(sample))
		return;
	const struct pd_trace_format *format = pd_trace_format_of(tracepoints, sample->who.event);
	if (format && pd_print_payload(out, tracepoints, format, sample))
		return;
	struct pd_sink sink;
	struct pd_error ignored;
	ignored.cause = PD_OK;
	pd_sink_init(&sink, out, PD_LOGFMT);
	describe(tracepoints, sample, &sink, true, &ignored);
}
