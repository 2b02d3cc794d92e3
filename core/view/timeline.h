/* Records in time order: timeline/, and each event's samples. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_timeline_rows[];

/* The argument is the event's attr number. */
bool pd_render_event_samples_text(struct pd_chunk *chunk);
bool pd_render_event_samples_json(struct pd_chunk *chunk);
