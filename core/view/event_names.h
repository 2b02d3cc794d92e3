/* A name for each event that is fit for a file, and that no other event has. */
#pragma once

#include "format/capture.h"

/**
 * The names by attr number: `/` becomes `_`, as do bytes that text would escape, and a name that is
 * taken gains `.N`. Each leaves room for a suffix. For a pipe, this waits for the whole index.
 */
const struct pd_names *pd_event_file_names(struct pd_capture *capture, struct pd_job *job);
