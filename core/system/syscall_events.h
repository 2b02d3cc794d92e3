/* Which of a capture's events tell of system calls. */
#pragma once

#include "system/trace_events.h"

/** Sets the decoder's layouts. */
bool pd_choose_syscall_sources(struct pd_event_decoder *decoder, struct pd_error *err);

/** NAME, for an event of syscalls:sys_enter_NAME or sys_exit_NAME. Otherwise it is empty. */
struct pd_bytes pd_traced_syscall_name(const struct pd_event_decoder *decoder,
				       const struct pd_trace_event *event);

/** Whether an attr traces system calls. This reads no samples. */
bool pd_find_syscalls(struct pd_capture *capture, bool *found, struct pd_job *job);
