/* The lines in `problems` on binaries and debug information that could not be read or fetched. */
#pragma once

#include "view/view.h"

bool pd_report_binaries(struct pd_chunk *chunk);
