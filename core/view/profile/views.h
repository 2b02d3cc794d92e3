/* The files behind the tables in profile.c. */
#pragma once

#include "view/view.h"

enum {
	/* Lines that each have a name from the capture. Escaped, one can take 256 KB. */
	PD_NAMES_PER_CHUNK = 64,
	PD_ROWS_PER_CHUNK = 1024, /* For a table that is PD_LIMITED. */
};

bool pd_render_binaries(struct pd_chunk *chunk);
bool pd_render_script(struct pd_chunk *chunk);
bool pd_render_samples_tsv(struct pd_chunk *chunk);

/* The argument is an attr number. */
bool pd_render_top(struct pd_chunk *chunk);
bool pd_render_folded(struct pd_chunk *chunk);
bool pd_render_calls(struct pd_chunk *chunk);
extern const struct pd_row pd_by_rows[];

/* The argument is a pd_process_group(). */
bool pd_render_maps(struct pd_chunk *chunk);
bool pd_render_process_folded(struct pd_chunk *chunk);
