/* where/: a directory for any filter, which exists when it is asked for and is never listed. */
#pragma once

#include "view/view.h"

extern const struct pd_row pd_where_rows[];
