/* How often each range ran and each branch was taken, by binary, over all CPUs. */
#pragma once

#include "etm/gap.h"
#include "profile/branches/edges.h"

struct pd_etm_profile_gap {
	const struct pd_binary *binary; /* NULL if none is at fault. */
	enum pd_etm_gap gap;
	uint64_t count;
};

struct pd_etm_profile {
	struct pd_edge_profile edges;
	PD_VECTOR(struct pd_etm_profile_gap) gaps;
};

/** Decodes the whole trace, the first time. */
const struct pd_etm_profile *pd_etm_profile_of(struct pd_capture *capture, struct pd_job *job);
