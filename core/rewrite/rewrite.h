/* One file of a capture, with an edit set applied. */
#pragma once

#include "rewrite/edits/edits.h"
#include "rewrite/output.h"

/** Writes all of a part, and flushes the output. */
bool pd_rewrite_part(struct pd_edits *edits, uint32_t part, struct pd_output *output);
