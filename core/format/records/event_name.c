#include "format/records/event_name.h"

#include <stdio.h>

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static const char *const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

static const char *const cache_accesses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static void put_base_name(const struct pd_attr *attr, char *name, size_t room)
{
	/* On a hybrid CPU, the top half of these two types' config is the PMU. */
	uint32_t generic = (uint32_t)attr->config;
	uint32_t cache = generic & 0xff;
	uint32_t access = generic >> 8 & 0xff;
	uint32_t miss = generic >> 16;
	if (attr->type == PD_TYPE_HARDWARE && generic < PD_COUNT(hardware))
		snprintf(name, room, "%s", hardware[generic]);
	else if (attr->type == PD_TYPE_SOFTWARE && attr->config < PD_COUNT(software))
		snprintf(name, room, "%s", software[attr->config]);
	else if (attr->type == PD_TYPE_HW_CACHE && cache < PD_COUNT(caches) &&
		 access < PD_COUNT(cache_accesses) && miss < 2)
		snprintf(name, room, "%s-%s", caches[cache], cache_accesses[access][miss]);
	else if (attr->type == PD_TYPE_TRACEPOINT)
		snprintf(name, room, "tracepoint-%" PRIu64, attr->config);
	else if (attr->type == PD_TYPE_RAW)
		snprintf(name, room, "r%" PRIx64, attr->config);
	else if (attr->type == PD_TYPE_BREAKPOINT)
		snprintf(name, room, "breakpoint");
	else
		snprintf(name, room, "pmu%" PRIu32 "-0x%" PRIx64, attr->type, attr->config);
}

void pd_guess_event_name(const struct pd_attr *attr, char name[PD_GUESSED_NAME_SIZE])
{
	const size_t longest_modifiers = strlen(":kuhppp");
	put_base_name(attr, name, PD_GUESSED_NAME_SIZE - longest_modifiers);
	char *colon = name + strlen(name);
	char *at = colon + 1;
	if (attr->flags & (PD_ATTR_EXCLUDE_KERNEL | PD_ATTR_EXCLUDE_USER | PD_ATTR_EXCLUDE_HV)) {
		if (!(attr->flags & PD_ATTR_EXCLUDE_KERNEL))
			*at++ = 'k';
		if (!(attr->flags & PD_ATTR_EXCLUDE_USER))
			*at++ = 'u';
		if (!(attr->flags & PD_ATTR_EXCLUDE_HV))
			*at++ = 'h';
	}
	for (unsigned i = 0; i < attr->precise_ip; i++)
		*at++ = 'p';
	*at = '\0';
	if (at > colon + 1)
		*colon = ':';
}
