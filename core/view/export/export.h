/* export/: the capture, or what a filter keeps of it, as files to hand on. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_export_rows[];
bool pd_offer_export(struct pd_listing *listing);
