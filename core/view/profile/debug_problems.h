/* The lines in `problems` on debug information that could not be read or fetched. */
#pragma once

#include "view/view.h"

bool pd_report_debug_info(struct pd_chunk *chunk);
