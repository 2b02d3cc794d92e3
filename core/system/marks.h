/*
 * A filter can keep one end of a wait or a system call and drop the other. A slice says so with
 * marks: LOST_SAMPLES records that count 0, and have the flag of samples that a filter dropped,
 * so that no reader takes them for a loss. The sample_id names the thread.
 */
#pragma once

#include "format/records/record.h"

/** In bits 13 and 14 of misc. Whatever clears those leaves a mark that claims nothing. */
enum pd_slice_mark {
	PD_MARK_SCHEDULE_GAP, /* Switches of the thread are missing before this. */
	PD_MARK_SYSCALL_GAP,  /* The same, for the entries and exits of its system calls. */
	PD_MARK_WAKEUP,	      /* These two stand in for a record that was dropped. */
	PD_MARK_SWITCH_IN,
	PD_MARK_COUNT
};

enum {
	PD_MARK_SHIFT = 13
};

static inline uint16_t pd_misc_of_mark(enum pd_slice_mark mark)
{
	return (uint16_t)(PD_MISC_LOST_BPF | mark << PD_MARK_SHIFT);
}

/** False if the record is no mark. */
static inline bool pd_read_mark(const struct pd_record *record, enum pd_slice_mark *mark)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor body = pd_record_body(record, &damage);
	*mark = (record->misc >> PD_MARK_SHIFT) % PD_MARK_COUNT;
	return record->type == PD_RECORD_LOST_SAMPLES && record->misc & PD_MISC_LOST_BPF &&
	       pd_read_u64(&body, "lost") == 0;
}
