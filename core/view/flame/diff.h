/* An event of a capture beside the same event of its base, with their functions matched by name. */
#pragma once

#include "profile/profile.h"
#include "view/flame/base.h"

struct pd_diff_side {
	const struct pd_query *query;
	size_t event;
	uint64_t weight;
	/* By function number, the name that it is matched by. All are in PD_NOW's catalog. */
	PD_MAP(const struct pd_name *) names;
};

struct pd_diff_row {
	const struct pd_name *name;
	const struct pd_binary *binaries[PD_SIDES];
	bool is_in[PD_SIDES];
	uint64_t self[PD_SIDES];
	double change; /* Of its share, from -1 to 1. */
};

struct pd_diff {
	struct pd_diff_side sides[PD_SIDES];
	PD_VECTOR(struct pd_diff_row) rows; /* Those with self weight, the largest change first. */
};

/** The query's filters apply to both sides. Release it with pd_release(). NULL on failure. */
const struct pd_diff *pd_diff_of(const struct pd_query *query, size_t event, struct pd_job *job);

/** That of PD_NOW if the function is there. */
static inline struct pd_bytes pd_diff_binary_name(const struct pd_diff_row *row)
{
	return pd_binary_name(row->binaries[row->is_in[PD_NOW] ? PD_NOW : PD_BASE]);
}
