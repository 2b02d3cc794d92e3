/* Damage met while opening and indexing a capture, kept for the `problems` view. */
#pragma once

#include "base/vector.h"

enum {
	PD_MAX_KEPT_PROBLEMS = 1000
};

struct pd_problem {
	const char *area; /* "header", "attr", "feature" or "data". */
	uint32_t part;
	struct pd_error error;
};

/** Only the index adds to it after the opening, so it is read once the index is finished. */
struct pd_problems {
	PD_VECTOR(struct pd_problem) kept;
	uint64_t dropped;
	uint64_t skipped_bytes; /* Of the records, as they are stored. */
};

/**
 * If *err holds damage, moves it to the list and clears it, so that reading can go on.
 * Returns whether *err is now clear.
 */
bool pd_absorb(struct pd_problems *problems, const char *area, uint32_t part, struct pd_error *err);
