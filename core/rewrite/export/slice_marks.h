/* Where a slice needs marks (system/marks.h), so that its sched/ and syscalls/ are true. */
#pragma once

#include "profile/query.h"
#include "rewrite/export/slice.h"
#include "system/marks.h"
#include "system/spooled_array.h"

enum {
	PD_MARKED_TID_BITS = 32 - PD_MARK_COUNT /* Linux has no tid of more than 22. */
};

/** The marks that come before a record, or in its place. A sched_switch has two threads. */
struct pd_record_marks {
	struct pd_thread_marks {
		uint32_t tid : PD_MARKED_TID_BITS;
		uint32_t marks : PD_MARK_COUNT; /* A bit for each pd_slice_mark. */
	} own, other;
};

/**
 * Fills an array that starts zeroed, by record number. It takes a pass if the capture has switches
 * or system calls. `keeps_payloads` says whether the slice's tracepoints will have their fields.
 */
bool pd_find_slice_marks(struct pd_spooled_array *marks, const struct pd_slice *slice,
			 bool keeps_payloads, struct pd_job *job);
