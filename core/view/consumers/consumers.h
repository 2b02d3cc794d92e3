/* The files that are written for other programs. An event's argument is its attr number. */
#pragma once

#include "view/view.h"

bool pd_render_pprof(struct pd_chunk *chunk);
bool pd_render_firefox(struct pd_chunk *chunk);

bool pd_offer_lbr(struct pd_listing *listing);
extern const struct pd_row pd_lbr_rows[];
