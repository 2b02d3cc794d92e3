/* What was watched while a capture was recorded. */
#pragma once

#include "format/capture.h"

/** What the capture does not say counts as all threads, on all CPUs. */
struct pd_coverage {
	bool some_threads;
	bool some_cpus;
	bool simpleperf_off_cpu; /* --trace-offcpu */
};

bool pd_find_coverage(struct pd_capture *capture, struct pd_coverage *coverage, struct pd_job *job);
