/* Whether a rewritten capture shows the edits that it was given. */
#pragma once

#include "rewrite/edits/edits.h"

bool pd_needs_verifying(const struct pd_edits *edits);

/**
 * Damage can hide from a reader what a rewrite has put in, so for a damaged capture this looks for
 * each new name and entry, and for the same samples, in the result. That takes a pass, which a
 * sound capture is spared.
 */
bool pd_verify_edits(struct pd_edits *edits, struct pd_capture *result, struct pd_job *job);
