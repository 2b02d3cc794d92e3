/* What `perf stat record` counted. */
#pragma once

#include "format/capture.h"

/** Summed over CPUs and threads. */
struct pd_count {
	bool present;
	uint64_t value;
	uint64_t enabled; /* Nanoseconds. */
	uint64_t running;
	double estimate; /* Each counter's value, scaled up for the time that it was not running. */
};

/** One for each attr. Takes a pass over the blocks that have counts, the first time. */
const struct pd_count *pd_counts_of(struct pd_capture *capture, struct pd_job *job);
