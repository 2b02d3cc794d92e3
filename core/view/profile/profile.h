/* Where the time went: profile/, processes/, and the stack views of each event. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_profile_rows[];
extern const struct pd_row pd_processes_rows[];
bool pd_offer_profile(struct pd_listing *listing);
bool pd_offer_processes(struct pd_listing *listing);
bool pd_offer_stack_view(struct pd_listing *listing);
bool pd_render_event_folded(struct pd_chunk *chunk);
bool pd_render_event_top(struct pd_chunk *chunk);
bool pd_render_event_flamegraph(struct pd_chunk *chunk);
bool pd_report_profile(struct pd_chunk *chunk);
