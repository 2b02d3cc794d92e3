/*
 * For a format in which every sample counts as one. That is right where an event samples itself at
 * a rate or a period. Any other sample is repeated or left out, in proportion to its weight.
 */
#pragma once

#include "profile/profile.h"

/** Starts zeroed. Release `totals` with pd_release(). */
struct pd_resampler {
	const struct pd_profile *totals; /* NULL if no event needs them. */
	uint64_t draws;
};

bool pd_resampler_init(struct pd_resampler *resampler, const struct pd_query *query,
		       struct pd_job *job);

/** How often to write the next sample. In all, that is at most three times the samples. */
uint64_t pd_copies_of(struct pd_resampler *resampler, struct pd_share share);
