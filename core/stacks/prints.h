/* Fingerprints, which tell the stacks of samples apart for much less than their frames cost. */
#pragma once

#include "stacks/stack.h"

struct pd_print {
	/*
	 * Two samples share it only if their process, event, thread name and functions are the
	 * same. It holds for one `stack` only. 0 if it takes pd_find_frames() to tell.
	 */
	uint64_t number;
	uint64_t weight;
};

/** One print for each sample. Afterwards `stack` holds no sample. */
bool pd_take_prints(struct pd_stack *stack, struct pd_bunch bunch, struct pd_print *prints,
		    struct pd_job *job);
