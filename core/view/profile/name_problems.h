#pragma once

#include "view/view.h"

bool pd_report_doubtful_names(struct pd_chunk *chunk);
