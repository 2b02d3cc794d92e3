/* What a sample's raw data says, going by the capture's own tracepoint formats. */
#pragma once

#include "base/sink.h"
#include "format/capture.h"
#include "format/records/sample.h"

struct pd_tracepoints;

/**
 * The capture's formats, which are parsed once and live as long as it does. A capture without any
 * gets an empty table; NULL means that the job failed. This takes a lock: call it once for a chunk.
 */
const struct pd_tracepoints *pd_tracepoints_of(struct pd_capture *capture, struct pd_job *job);

/**
 * Writes a tracepoint sample by its `print fmt`, or if that cannot be run, its fields as
 * `name=value name=value`, escaped as in a record's line, with no space before or after. The common
 * fields are left out, as `perf script` does. What cannot be decoded ends in `damage=` or `raw=`.
 * An EventHeader event has its header first, and so keeps `trace.` before its fields. Writes
 * nothing if the sample is not a tracepoint's or has no raw data. Any number of threads may call
 * it, and `out` may be counting.
 */
void pd_out_payload(struct pd_out *out, const struct pd_tracepoints *tracepoints,
		    const struct pd_sample *sample);

PD_INLINE bool pd_has_payload(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_RAW && sample->who.event->attr.type == PD_TYPE_TRACEPOINT;
}

/**
 * For a record's line: the fields of a sample that has a payload, and `raw` if they do not cover
 * it. If *problem is clear, it gets what is wrong with the payload, and so does the key `damage`.
 */
void pd_describe_payload(const struct pd_tracepoints *tracepoints, const struct pd_sample *sample,
			 struct pd_sink *sink, struct pd_error *problem);

/** The same without the common fields and `raw`, for a line that says in its own way who ran. */
void pd_describe_own_fields(const struct pd_tracepoints *tracepoints,
			    const struct pd_sample *sample, struct pd_sink *sink);
