/* Which of a capture's events and records tell of the scheduler. */
#pragma once

#include "system/coverage.h"
#include "system/trace_events.h"

#define PD_SWITCH_TYPES (pd_type_bit(PD_RECORD_SWITCH) | pd_type_bit(PD_RECORD_SWITCH_CPU_WIDE))
#define PD_SCHEDULE_TYPES (PD_SWITCH_TYPES | PD_LIFE_TYPES)

struct pd_switch_sources {
	bool has_records;
	const struct pd_event *event; /* Whose samples are switches, or NULL. */
	bool has_old_states;	      /* sched_switch has the states of Linux before 4.14. */
	bool uses_next_pid; /* It is there for every switch, so it tells of each return too. */
	bool uses_samples;  /* Nothing but a thread's next sample tells of its return. */
};

/** Sets the decoder's layouts. */
struct pd_switch_sources pd_choose_switch_sources(struct pd_event_decoder *decoder,
						  const struct pd_coverage *coverage);

enum pd_effort {
	PD_THOROUGHLY,
	PD_QUICKLY, /* It may miss switch records that no event has asked for. */
};

/** Whether the capture tells of switches at all. */
bool pd_find_switches(struct pd_capture *capture, enum pd_effort effort, bool *found,
		      struct pd_job *job);
