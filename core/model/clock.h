/* Which clock a capture's times are in, and how they map to the time of day. */
#pragma once

#include "format/capture.h"

struct pd_clock {
	char name[32]; /* "perf", "monotonic", ... */
	bool has_wall;
	/* One moment on both clocks. */
	uint64_t wall;
	uint64_t time;
};

/** A pipe that had no clock data at its start is read to its end. */
const struct pd_clock *pd_clock_of(struct pd_capture *capture, struct pd_job *job);

/** Nanoseconds since 1970. False if the capture does not tell, or the time is no real one. */
static inline bool pd_wall_time(const struct pd_clock *clock, uint64_t time, uint64_t *wall)
{
	*wall = time - clock->time + clock->wall;
	bool wrapped = (time < clock->time) != (*wall < clock->wall);
	return clock->has_wall && pd_is_real_time(time) && !wrapped;
}
