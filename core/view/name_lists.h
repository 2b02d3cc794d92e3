/* The text of `buildids` and `filenames`. */
#pragma once

#include "view/view.h"

bool pd_render_buildids(struct pd_chunk *chunk);
bool pd_render_filenames(struct pd_chunk *chunk);
