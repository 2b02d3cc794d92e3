/* What the weight of an event's samples counts. */
#pragma once

#include "format/records/event.h"

#define PD_NANOSECONDS "nanoseconds"

/** A plural noun: PD_NANOSECONDS, "cycles", "faults", "samples" and so on, or else "events". */
const char *pd_event_weight_unit(const struct pd_event *event);
