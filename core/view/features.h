/* features/NAME: the optional sections that describe the machine and the recording. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_features_rows[];

/** Offers the row if the capture has any feature. */
bool pd_offer_with_features(struct pd_listing *listing);

bool pd_report_features(struct pd_chunk *chunk);
