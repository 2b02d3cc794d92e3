/* The weight that an event has in each function. */
#pragma once

#include "profile/profile.h"

struct pd_function_weight {
	const struct pd_function *function;
	uint64_t self;	  /* Of the stacks whose innermost frame it is. */
	uint64_t total;	  /* Of the stacks that it is in, however often. */
	uint64_t samples; /* Behind `self`. */
};

struct pd_functions {
	PD_VECTOR(struct pd_function_weight) list; /* By self, then by total, the heaviest first. */
	struct pd_group_totals totals;
};

/** Release it with pd_release(). NULL on failure. */
const struct pd_functions *pd_functions_of(const struct pd_query *query, size_t event,
					   struct pd_job *job);
