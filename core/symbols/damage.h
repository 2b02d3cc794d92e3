/* What is wrong with the files that a capture takes names and lines from. */
#pragma once

#include "symbols/binaries.h"

struct pd_binary_problem {
	const char *area;      /* "symbols", "debug" or "debuginfod". */
	const char *subject;   /* Untrusted, or NULL. */
	struct pd_error error; /* It has no offset: it is in another file than the capture. */
};

typedef PD_VECTOR(struct pd_binary_problem) pd_binary_problems;

/** Of the jitdumps, and of what has been fetched or read of other binaries so far. */
bool pd_list_binary_problems(struct pd_binaries *binaries, pd_binary_problems *problems,
			     struct pd_job *job);

/** Words the damage, if any, of a table that is read from its start until it breaks. */
static inline void pd_blame_table(struct pd_error *problem, const char *table,
				  const struct pd_error *damage)
{
	if (pd_failed(damage))
		pd_fail(problem, damage->cause, PD_NO_OFFSET,
			"%s, at 0x%" PRIx64 ": %s; the names from there on are missing", table,
			damage->offset, damage->message);
}
