/* export/perf.data: the capture as one plain, repaired file. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_export_rows[];
bool pd_offer_export(struct pd_listing *listing);
