/* The names of system calls and of their errors, on the architecture that was recorded. */
#pragma once

#include "base/map.h"

/** Starts zeroed, apart from `arch`. */
struct pd_syscall_names {
	const char *arch; /* As `uname -m` gives it. */
	struct pd_names names;
	struct pd_map by_number;
};

/**
 * A number in `names`, or PD_NO_NAME on failure. A 32-bit process on a 64-bit kernel has a table of
 * its own. A call that is too new for libseccomp is `fallback`, or if that is empty, syscall_N.
 */
size_t pd_name_syscall(struct pd_syscall_names *names, int32_t number, bool is_32_bit,
		       struct pd_bytes fallback, struct pd_error *err);

void pd_syscall_names_deinit(struct pd_syscall_names *names);

/** The kernel's own results for a call that a signal interrupted. No program sees them. */
bool pd_is_restart(int64_t result);

/** ENOENT for -2, or NULL if the result has no name. */
const char *pd_error_name(const char *arch, int64_t result);
