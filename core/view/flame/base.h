/* The capture that `-o base=` names. It is only read, and closes with the one that it is for. */
#pragma once

#include "profile/query.h"

/** The captures that a diff compares. Any other view has only PD_NOW. */
enum pd_side {
	PD_NOW,
	PD_BASE,
	PD_SIDES,
};

/** Whether it can be opened, for a message at once and not when a diff is first read. */
bool pd_check_base(const char *path, struct pd_job *job);

/* These return NULL on failure. Where there is nothing to compare with, that is PD_NOT_FOUND. */

/** Opens it the first time. */
struct pd_capture *pd_base_of(struct pd_capture *capture, struct pd_job *job);

/** The base's event that counts the same as one of a query's, and has samples. */
const struct pd_event *pd_base_event_of(const struct pd_query *query, size_t event,
					struct pd_job *job);
