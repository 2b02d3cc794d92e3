/* What a sample's raw data says, going by the capture's own tracepoint formats. */
#pragma once

#include "base/out.h"
#include "format/capture.h"
#include "format/sample.h"

struct pd_tracepoints;

/**
 * The capture's formats, which are parsed once and live as long as it does. A capture without any
 * gets an empty table; NULL means that the job failed. This takes a lock: call it once for a chunk.
 */
const struct pd_tracepoints *pd_tracepoints_of(struct pd_capture *capture, struct pd_job *job);

/**
 * Writes a tracepoint sample's fields as `name=value name=value`, escaped as in a record's line,
 * with no space before or after. The common fields are left out, as `perf script` does. What cannot
 * be decoded ends in `damage=` or `raw=`. Writes nothing if the sample is not a tracepoint's or has
 * no raw data. Any number of threads may call it, and `out` may be counting.
 */
void pd_out_payload(struct pd_out *out, const struct pd_tracepoints *tracepoints,
		    const struct pd_sample *sample);
