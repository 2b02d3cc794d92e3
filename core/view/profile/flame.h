/* The boxes of an event's flame graph: the widest ones, so that there is a limit to their number.
 */
#pragma once

#include "profile/profile.h"

enum {
	PD_MAX_BOXES = 10000,
	PD_MAX_BOX_DEPTH = 400,
};

struct pd_box {
	uint64_t start; /* The weight of all that lies to its left. */
	uint64_t weight;
	uint32_t key;	/* A thread's name, or a frame. */
	uint32_t depth; /* 1 for a thread. */
};

struct pd_flame {
	const struct pd_catalog *catalog;
	PD_VECTOR(struct pd_box) boxes; /* Each before its callees, from left to right. */
	uint64_t weight;
	uint64_t samples;
	uint64_t left_out; /* Boxes that were too narrow or too deep. */
	uint32_t depth;
};

/** The flame must be zeroed; its boxes are the caller's to free. */
bool pd_lay_out_flame(struct pd_flame *flame, const struct pd_query *query, size_t event,
		      struct pd_job *job);
