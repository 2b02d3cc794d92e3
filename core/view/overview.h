/* The files that say what a capture is: README, header and summary. */
#pragma once

#include "view/view.h"

bool pd_render_readme(struct pd_chunk *chunk);
bool pd_render_header(struct pd_chunk *chunk);
bool pd_render_summary(struct pd_chunk *chunk);
bool pd_render_filter_summary(struct pd_chunk *chunk);
