/* Runs a compiled `print fmt` on a payload. */
#pragma once

#include "trace/formats.h"

/** False, with nothing written, if the format cannot be run, or not on this payload. */
bool pd_print_payload(struct pd_out *out, const struct pd_tracepoints *tracepoints,
		      const struct pd_trace_format *format, const struct pd_sample *sample);
