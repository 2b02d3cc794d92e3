/*
 * Samples that carry counter values, as `perf record -e '{a,b}:S'` makes them. As in perf, such a
 * sample counts for each of its counters, by how much that has risen since it was last read.
 */
#pragma once

#include "profile/observer.h"

struct pd_counter_rises;

/** Whether the event's samples name the counters that they carry. */
static inline bool pd_event_has_counters(const struct pd_event *event)
{
	return event->attr.sample_type & PD_SAMPLE_READ && event->attr.read_format & PD_READ_ID;
}

static inline bool pd_sample_has_counters(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_READ && pd_event_has_counters(sample->who.event);
}

/** Whether any event that is known so far does. */
bool pd_capture_has_counters(const struct pd_capture *capture);

/** Takes a pass the first time, if the capture has any. */
const struct pd_counter_rises *pd_counter_rises_of(struct pd_capture *capture, struct pd_job *job);

/** The rise of each counter of a sample for which pd_sample_has_counters(). NULL on failure. */
const uint64_t *pd_rises_of(const struct pd_counter_rises *rises, uint64_t record_number,
			    size_t count, struct pd_source_page *page, struct pd_error *err);
