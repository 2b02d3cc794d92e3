/* The DWARF expressions of unwind tables. */
#pragma once

#include "unwind/frame.h"

/** Runs a recovery's operations, for a bounded number of steps. On failure, sets frame->end. */
bool pd_evaluate(struct pd_unwind_frame *frame, const struct pd_register_set *registers,
		 const struct pd_recovery *recovery, uint64_t cfa, uint64_t *result);
