/* EventHeader: a convention on top of user_events, in which each event describes its own fields. */
#pragma once

#include "trace/decoding.h"

/** Splits a name of the form Provider_L<level>K<keyword>[options]. False for any other. */
bool pd_read_provider(struct pd_bytes tracepoint, struct pd_provider *provider);

/** The header's keys, and then the object `trace`. */
void pd_describe_eventheader(struct pd_decoding *d);
