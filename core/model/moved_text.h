/*
 * To get huge pages, a program may copy its text to anonymous memory and map that at the same
 * address. The code is still the file's.
 */
#pragma once

#include "model/tasks.h"

/** Gives such regions of an indexed process the file and the offset that their code came from. */
void pd_trace_moved_text(struct pd_process *process);
