/* Who has samples of what. Finding that out needs no binary. */
#pragma once

#include "base/map.h"

/** Sorted pairs of a key and a number of samples. */
typedef PD_VECTOR(struct pd_map_entry) pd_counts;

enum pd_census_table {
	PD_COUNT_THREADS,    /* By pd_census_key() of pid and tid, with those that have none. */
	PD_COUNT_PROCESSES,  /* By pd_census_key() of pid and attr number. */
	PD_COUNT_EVENTS,     /* By attr number, as are the next two. */
	PD_COUNT_UNFINISHED, /* See pd_stack. */
	PD_COUNT_NOT_UNWOUND,
	PD_CENSUS_TABLES,
};

struct pd_census {
	pd_counts tables[PD_CENSUS_TABLES];
};

static inline uint64_t pd_census_key(int32_t pid, uint32_t second)
{
	return (uint64_t)(uint32_t)pid << 32 | second;
}

/** Takes a pass, the first time. */
const struct pd_census *pd_census_of(struct pd_capture *capture, struct pd_job *job);
