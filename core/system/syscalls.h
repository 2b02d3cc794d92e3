/* Each system call's entry, paired with its exit. */
#pragma once

#include "system/replay.h"
#include "system/syscall_names.h"

/** Logged at its entry or, if the capture lacks that, at its exit. */
struct pd_syscall {
	struct pd_log_row row;
	uint64_t duration; /* Or PD_UNKNOWN_DURATION. */
	int64_t result;
	uint32_t name; /* In pd_syscalls.names. */
	bool has_entry;
	bool has_exit;
	bool failed;
	bool is_restarted; /* It goes on with the thread's last call, which a signal interrupted. */
};

_Static_assert(sizeof(struct pd_syscall) <= PD_LOG_ROW_SIZE, "a call is a row");

struct pd_syscalls {
	struct pd_log log;
	struct pd_syscall_names names;
	bool is_sampled;
	bool some_cpus; /* A thread may have ended a call and begun another where nobody looked. */
	struct pd_unmeasured unmeasured;
};

/** Whether an exit is sure to belong to the entry before it, unless records were lost. */
static inline bool pd_can_pair_syscalls(const struct pd_syscalls *syscalls)
{
	return !syscalls->is_sampled && !syscalls->some_cpus;
}

/** Takes a pass, the first time. */
const struct pd_syscalls *pd_syscalls_of(struct pd_capture *capture, struct pd_job *job);
