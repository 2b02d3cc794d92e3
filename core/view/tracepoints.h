/* A tracepoint's `format` and `fields`. The argument is the event's attr number. */
#pragma once

#include "view/view.h"

bool pd_offer_with_format(struct pd_listing *listing);
bool pd_render_format(struct pd_chunk *chunk);
bool pd_render_format_fields(struct pd_chunk *chunk);
bool pd_report_tracepoints(struct pd_chunk *chunk);
