/* The files behind the tables in profile.c. */
#pragma once

#include "view/view.h"

/* Lines that each have a name from the capture. Escaped, one can take 256 KB. */
enum {
	PD_NAMES_PER_CHUNK = 64
};

bool pd_render_maps(struct pd_chunk *chunk);
bool pd_render_binaries(struct pd_chunk *chunk);
bool pd_render_script(struct pd_chunk *chunk);
bool pd_render_samples_tsv(struct pd_chunk *chunk);

/** The argument is a pd_process_group(). */
bool pd_render_process_folded(struct pd_chunk *chunk);
