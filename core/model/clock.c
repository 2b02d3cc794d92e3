#include "model/clock.h"

#include <stdio.h>

#include "format/analysis.h"
#include "format/records/describe.h"

enum {
	CLOCK_DATA_VERSION = 1
};

static void name_by_number(struct pd_clock *clock, int32_t number)
{
	const char *name =
		(uint32_t)number < pd_clock_names.count ? pd_clock_names.names[number] : NULL;
	if (name)
		snprintf(clock->name, sizeof(clock->name), "%s", name);
	else
		snprintf(clock->name, sizeof(clock->name), "unknown_%" PRId32, number);
}

static void read_meta_info(struct pd_clock *clock, struct pd_cursor *cur)
{
	struct pd_bytes name = pd_meta_info_find(*cur, "clockid");
	if (name.size)
		snprintf(clock->name, sizeof(clock->name), "%s", (const char *)name.data);
}

static void read_clock_data(struct pd_clock *clock, struct pd_cursor *cur)
{
	uint32_t version = pd_read_u32(cur, "version");
	int32_t number = pd_read_s32(cur, "clockid");
	uint64_t wall = pd_read_u64(cur, "wall_clock_ns");
	uint64_t time = pd_read_u64(cur, "clockid_time_ns");
	if (!pd_cursor_ok(cur) || version != CLOCK_DATA_VERSION)
		return;
	*clock = (struct pd_clock){ .has_wall = true, .wall = wall, .time = time };
	name_by_number(clock, number);
}

static bool consult(struct pd_capture *capture, const struct pd_feature *feature,
		    void (*read)(struct pd_clock *clock, struct pd_cursor *cur),
		    struct pd_clock *clock, struct pd_error *err)
{
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(capture, feature, &buffer, &local);
	read(clock, &cur);
	free(buffer.items);
	return pd_pass_on_failure(err, &local);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_clock clock = { "perf" };
	const struct pd_event *first =
		capture->events.count_at_open ? capture->events.list[0] : NULL;
	if (first && first->attr.flags & PD_ATTR_USE_CLOCKID)
		name_by_number(&clock, first->attr.clockid);
	const struct pd_feature *data;
	if (!pd_feature_find(capture, PD_FEATURE_CLOCK_DATA, &data, job) ||
	    !consult(capture, pd_feature_at_open(capture, PD_FEATURE_META_INFO), read_meta_info,
		     &clock, &job->error) ||
	    !consult(capture, data, read_clock_data, &clock, &job->error))
		return NULL;
	/* The realtime clock is its own wall clock. */
	if (strcmp(clock.name, "realtime") == 0) {
		clock.has_wall = true;
		clock.wall = clock.time;
	}
	struct pd_clock *result = pd_allocate(1, sizeof(*result), &job->error);
	if (result)
		*result = clock;
	return result;
}

const struct pd_clock *pd_clock_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, free };
	return pd_analyse(capture, &analysis, 0, job);
}
