/* The stretches of time in which the kernel dropped records. */
#pragma once

#include "base/search.h"
#include "format/capture.h"

struct pd_time_gap {
	uint64_t start;
	uint64_t end;
};

/** Sorted, and apart from each other. */
typedef PD_VECTOR(struct pd_time_gap) pd_time_gaps;

bool pd_find_gaps(struct pd_capture *capture, pd_time_gaps *gaps, struct pd_job *job);

/** Whether a record may be missing between two times. */
static inline bool pd_spans_gap(const pd_time_gaps *gaps, uint64_t start, uint64_t end)
{
	size_t next = pd_partition_point(i, gaps->count, gaps->items[i].end <= start);
	return next < gaps->count && gaps->items[next].start < end;
}
