/* The files behind the tables in profile.c. */
#pragma once

#include "view/view.h"

bool pd_render_binaries(struct pd_chunk *chunk);
bool pd_render_script(struct pd_chunk *chunk);
bool pd_render_samples_tsv(struct pd_chunk *chunk);

/** The argument is a pd_process_group(). */
bool pd_render_process_folded(struct pd_chunk *chunk);
