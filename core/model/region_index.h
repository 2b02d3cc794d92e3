/* The structure behind pd_locate(): which of a process's mappings covered an address, and when. */
#pragma once

#include "model/tasks.h"

/** Once all regions are in. A parent must be indexed before its children. */
bool pd_index_regions(struct pd_process *process, struct pd_arena *arena, struct pd_error *err);
