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
	bool has_exits;
	bool is_sampled; /* Then no entry is sure to belong to the next exit. */
	struct pd_unmeasured unmeasured;
};

/** Whether an attr traces system calls. This reads no samples. */
bool pd_find_syscalls(struct pd_capture *capture, bool *found, struct pd_job *job);

/** Takes a pass, the first time. */
const struct pd_syscalls *pd_syscalls_of(struct pd_capture *capture, struct pd_job *job);
