/* The binaries that a query's stacks have frames in. */
#pragma once

#include "profile/profile.h"

struct pd_hit_binary {
	const struct pd_binary *binary; /* NULL for the addresses in no mapping. */
	uint64_t samples;		/* Whose ip is in it, of all events. */
};

/** In no particular order. */
typedef PD_VECTOR(struct pd_hit_binary) pd_hit_binaries;

/** Release it with pd_release(). NULL on failure. */
const pd_hit_binaries *pd_hit_binaries_of(const struct pd_query *query, struct pd_job *job);
