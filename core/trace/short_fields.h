/* The fast way for the fields that most tracepoints consist of: numbers, and names of tasks. */
#pragma once

#include "trace/decoding.h"

/**
 * Writes the format's fields from `first` up to `end`, as long as they are numbers or short, plain
 * words. Returns the index of the first one that it leaves to the caller.
 */
size_t pd_put_short_fields(struct pd_decoding *d, size_t first, size_t end,
			   enum pd_trace_key style);
