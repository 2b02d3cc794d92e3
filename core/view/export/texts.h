/* The two texts beside the exports. */
#pragma once

#include "view/view.h"

/** The key to redacted.data, in the syntax of `filenames`. */
bool pd_render_redacted_names(struct pd_chunk *chunk);

/** A table of what each export could not keep. */
bool pd_render_left_out(struct pd_chunk *chunk);
