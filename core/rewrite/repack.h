/* Edits a run of records: a data section, a pipe, a data.N file or simpleperf's INIT_MAP. */
#pragma once

#include "rewrite/splicer.h"

/** With add_entries, the new build-ID entries go in as records, ahead of the first mapping. */
bool pd_edit_part(struct pd_splicer *splicer, uint32_t part, bool add_entries);

bool pd_edit_init_map(struct pd_splicer *splicer, struct pd_extent extent);
