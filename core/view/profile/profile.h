/* Where the time went: profile/, processes/, and the views of an event's stacks. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_profile_rows[];
extern const struct pd_row pd_processes_rows[];
bool pd_offer_profile(struct pd_listing *listing);
bool pd_offer_processes(struct pd_listing *listing);

/** The views of the stacks that the directory's query has for an event, which is its argument. */
extern const struct pd_row pd_stack_rows[];

/** Offers the row if the capture has samples that count for that event, whatever the filters. */
bool pd_offer_with_event_samples(struct pd_listing *listing);

bool pd_report_profile(struct pd_chunk *chunk);
