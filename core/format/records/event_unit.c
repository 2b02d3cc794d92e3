#include "format/records/event_unit.h"

/* By name, since each PMU has its own number for the same thing. The first that fits counts. */
static const struct {
	const char *part_of_name;
	const char *unit;
} units[] = {
	{ "cpu-clock", PD_NANOSECONDS },
	{ "task-clock", PD_NANOSECONDS },
	{ "offcpu-time", PD_NANOSECONDS },
	/* These tracepoints give a duration as their period. */
	{ "sched:sched_stat_", PD_NANOSECONDS },
	{ "misses", "misses" },
	{ "cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "branches", "branches" },
	{ "instructions", "instructions" },
	{ "-faults", "faults" },
	{ "context-switches", "switches" },
};

enum {
	SOFTWARE_CPU_CLOCK,
	SOFTWARE_TASK_CLOCK,
};

static bool has_periods(const struct pd_attr *attr)
{
	return attr->sample_type & (PD_SAMPLE_PERIOD | PD_SAMPLE_READ) ||
	       (attr->sample_period && !(attr->flags & PD_ATTR_FREQ));
}

const char *pd_event_weight_unit(const struct pd_event *event)
{
	const struct pd_attr *attr = &event->attr;
	if (!has_periods(attr))
		return "samples";
	for (size_t i = 0; i < PD_COUNT(units); i++) {
		if (strstr((const char *)event->name.data, units[i].part_of_name))
			return units[i].unit;
	}
	/* `perf record -e cpu-clock/name=ticks/` hides what the event is. */
	bool is_clock = attr->type == PD_TYPE_SOFTWARE &&
			(attr->config == SOFTWARE_CPU_CLOCK || attr->config == SOFTWARE_TASK_CLOCK);
	return is_clock ? PD_NANOSECONDS : "events";
}
