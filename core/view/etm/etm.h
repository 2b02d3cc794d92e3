/* etm/ and aux/: hardware trace. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_etm_rows[];
extern const struct pd_row pd_aux_rows[];
bool pd_offer_etm(struct pd_listing *listing);
bool pd_offer_aux(struct pd_listing *listing);
bool pd_report_aux(struct pd_chunk *chunk);
