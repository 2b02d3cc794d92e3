/* simpleperf's INIT_MAP feature: MMAP, MMAP2 and COMM records that apply before the data. */
#pragma once

#include "format/capture.h"

/** Calls visit for each whole record, until it fails. Damage goes to *damage, and is no failure. */
bool pd_for_each_init_map_record(struct pd_capture *capture,
				 bool (*visit)(void *context, const struct pd_record *record,
					       struct pd_error *err),
				 void *context, struct pd_error *damage, struct pd_error *err);
