/* When each thread ran, slept, and waited for a CPU. */
#pragma once

#include "system/coverage.h"
#include "system/replay.h"

enum {
	PD_NO_WAKER = 0,
	PD_WOKEN_BY_INTERRUPT = -1,
};

/**
 * One turn on a CPU, logged when it ends: the thread was woken, waited, ran, and then stayed off.
 * Any of the durations may be PD_UNKNOWN_DURATION.
 */
struct pd_cpu_run {
	struct pd_log_row row;
	uint64_t waiting;
	uint64_t running;
	uint64_t sleeping; /* Until it was woken or, if that was not recorded, ran again. */
	uint64_t off;	   /* Until it ran again. */
	int32_t waker;	   /* A tid, or one of the above. */
	char state;	   /* R, S, D and so on; 0 if unknown. */
	bool is_switch;	   /* Not so for a run that ends with its thread, or with the capture. */
};

_Static_assert(sizeof(struct pd_cpu_run) == PD_LOG_ROW_SIZE, "a run is a row");

struct pd_schedule {
	struct pd_log log;
	struct pd_coverage coverage;
	bool sees_returns; /* The capture says when threads get a CPU, not only when they leave. */
	bool has_off_time;
	struct pd_unmeasured unmeasured;
};

/** Takes a pass, the first time. */
const struct pd_schedule *pd_schedule_of(struct pd_capture *capture, struct pd_job *job);
