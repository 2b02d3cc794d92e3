/* The time that threads spent off the CPU, as a source of profiles. */
#pragma once

#include "profile/observer.h"

/** Each observation is a thread leaving a CPU, and weighs the nanoseconds until it was back. */
extern const struct pd_profile_source pd_off_cpu_source;

/** The event of `perf record --off-cpu` if it has samples, or NULL. The index must be finished. */
const struct pd_event *pd_perf_off_cpu_event(const struct pd_capture *capture);

/**
 * The event that all of the source's observations count for. NULL on failure, and with no error if
 * the capture has no such time.
 */
const struct pd_event *pd_off_cpu_event(struct pd_capture *capture, struct pd_job *job);

/** Begins an observation of a thread, with the record's stack if it is a sample. */
bool pd_observe_thread(struct pd_observer *observer, const struct pd_record *record,
		       struct pd_identity who, struct pd_job *job);
