/* attrs/N: each event's attr, name and IDs. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_attrs_rows[];

/** Offers the row if the capture has any event. */
bool pd_offer_with_events(struct pd_listing *listing);

bool pd_report_attrs(struct pd_chunk *chunk);
