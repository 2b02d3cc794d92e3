/* An event's branch stacks (Intel's and AMD's LBR, Arm's BRBE), counted as edges. */
#pragma once

#include "profile/branches/edges.h"
#include "profile/query.h"
#include "profile/result_cache.h"

struct pd_branch_counts {
	struct pd_edge_profile edges;
	PD_VECTOR(const struct pd_edge *) branches; /* The most frequent first. */
};

/** Whether its samples have the last branches. With `--call-graph lbr` they have a call stack. */
static inline bool pd_records_branches(const struct pd_event *event)
{
	return event->attr.sample_type & PD_SAMPLE_BRANCH_STACK &&
	       !(event->attr.branch_sample_type & PD_BRANCH_CALL_STACK);
}

/** Takes a pass, unless the result is cached. Release it with pd_release(). NULL on failure. */
const struct pd_branch_counts *pd_branch_counts_of(const struct pd_query *query, size_t event,
						   struct pd_job *job);
