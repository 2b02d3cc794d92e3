/* The views in file order, which only grow as a recording does. Their chunks are the blocks. */
#pragma once

#include "view/view.h"

/** For a capture that has taken over an older one's index: no chunk is measured twice. */
bool pd_take_over_sizes(struct pd_capture *newer, struct pd_capture *older, struct pd_job *job);
