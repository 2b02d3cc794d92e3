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

struct pd_run_sum {
	uint64_t runs;
	uint64_t switches;
	uint64_t last_time;
	struct pd_duration_sum running, waiting, sleeping;
};

static inline void pd_add_run(struct pd_run_sum *sum, const struct pd_cpu_run *run)
{
	sum->runs++;
	sum->switches += run->is_switch;
	sum->last_time = run->row.time;
	pd_add_duration(&sum->running, run->running);
	pd_add_duration(&sum->waiting, run->waiting);
	pd_add_duration(&sum->sleeping, run->sleeping);
}

struct pd_schedule {
	struct pd_log log;
	PD_VECTOR(struct pd_run_sum) sums; /* For each of the log's threads. */
	struct pd_coverage coverage;
	bool sees_returns; /* The capture says when threads get a CPU, not only when they leave. */
	bool has_off_time;
	const struct pd_event *event; /* Whose samples tell of switches; else the first, or NULL. */
	struct pd_unmeasured unmeasured;
};

/** Whether the log is to have its rows, which may need a temporary file. */
enum pd_schedule_detail {
	PD_SUMS_ONLY,
	PD_EACH_RUN,
};

/** Takes a pass, the first time for each detail. */
const struct pd_schedule *pd_schedule_of(struct pd_capture *capture, enum pd_schedule_detail detail,
					 struct pd_job *job);
