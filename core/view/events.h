/* events/NAME/: all that there is for one event. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_events_rows[];
