/* The views in file order, which only grow as a recording does. Their chunks are the blocks. */
#pragma once

#include "view/view.h"

/** Once a capture has taken over an older one's index: spares it measuring the same chunks again.
 */
bool pd_take_over_sizes(struct pd_capture *newer, struct pd_capture *older, struct pd_job *job);
