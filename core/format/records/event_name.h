/* A name for an event that the capture does not name, as `perf list` would spell it. */
#pragma once

#include "format/records/event.h"

enum {
	PD_GUESSED_NAME_SIZE = 80
};

void pd_guess_event_name(const struct pd_attr *attr, char name[PD_GUESSED_NAME_SIZE]);
