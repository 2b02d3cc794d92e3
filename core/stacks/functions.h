/* The weight that an event has in each function. */
#pragma once

#include "stacks/frames.h"

/** A symbol, or all that has no name in one binary, or all that is in no mapping. */
struct pd_function {
	const struct pd_label *label;
	const struct pd_binary *binary; /* NULL if nothing was mapped. */
	const struct pd_symbol *symbol; /* NULL if unknown. */
	bool in_kernel;
	uint64_t self;	      /* Of the stacks whose innermost frame it is. */
	uint64_t total;	      /* Of the stacks that it is in, however often. */
	uint64_t last_sample; /* While counting. */
};

struct pd_functions {
	PD_VECTOR(struct pd_function) list; /* By self, then by total, the heaviest first. */
	uint64_t weight;
	uint64_t samples;
};

/** Takes a pass over the event's samples, the first time. */
const struct pd_functions *pd_functions_of(struct pd_capture *capture, size_t event,
					   struct pd_job *job);

/** The binary's name, or PD_UNKNOWN_NAME for NULL. */
static inline struct pd_bytes pd_binary_name(const struct pd_binary *binary)
{
	return binary ? pd_clip_name(binary->name) : pd_bytes_of(PD_UNKNOWN_NAME);
}
