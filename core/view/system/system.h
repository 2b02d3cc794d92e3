/* `sched/`, `syscalls/`, and an event's `count`. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_sched_rows[];
bool pd_offer_sched(struct pd_listing *listing);
bool pd_report_sched(struct pd_chunk *chunk);

extern const struct pd_row pd_syscalls_rows[];
bool pd_offer_syscalls(struct pd_listing *listing);
bool pd_report_syscalls(struct pd_chunk *chunk);

/** For an event's directory. */
bool pd_offer_count(struct pd_listing *listing);
bool pd_render_count(struct pd_chunk *chunk);
