/* Who has how many of a query's observations. Without a filter on code, that needs no binary. */
#pragma once

#include "profile/profile.h"

/** Pairs of a key and a number of samples, sorted by key. */
typedef PD_VECTOR(struct pd_map_entry) pd_counts;

struct pd_sample_counts {
	/* By pd_thread_label(). A query with no filter also has the threads without samples. */
	pd_counts threads;
	pd_counts processes; /* By pd_process_group(). */
	pd_counts events;    /* By attr number. */
	uint64_t samples;
	struct pd_time_range times; /* `first` is above `last` if none has a time. */
};

/** Release it with pd_release(). NULL on failure. */
const struct pd_sample_counts *pd_sample_counts_of(const struct pd_query *query,
						   struct pd_job *job);

/** 0 if there is no such key. */
uint64_t pd_count_for(const pd_counts *counts, uint64_t key);
