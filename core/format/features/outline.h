/* A feature as pieces that can be described apart, and a rest that is only bytes. */
#pragma once

#include "format/features/kinds.h"

/** Positions count from the start of the feature. */
struct pd_outline {
	const struct pd_feature *feature;
	PD_VECTOR(struct pd_extent) pieces;
	uint64_t rest;		 /* What lies from here to the end is not described. */
	struct pd_error damage;	 /* Why the description ends early, if it does. */
	struct pd_error unknown; /* The first thing whose meaning is unknown. */
};

/** For a feature that pd_feature_find() finds. It lives as long as the capture. */
const struct pd_outline *pd_outline_feature(struct pd_capture *capture, unsigned number,
					    struct pd_job *job);

/** Writes a piece as whole lines. Damage is no failure: the outline has it. */
bool pd_describe_piece(struct pd_capture *capture, const struct pd_outline *outline, size_t piece,
		       struct pd_out *out, struct pd_job *job);
