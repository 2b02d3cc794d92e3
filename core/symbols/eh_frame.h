/* Where functions start and end, by the unwind table that even a stripped binary keeps. */
#pragma once

#include "symbols/table.h"

/**
 * A table with `[NAME+0xSTART]` for each function, read on first use. NULL if the file has changed
 * since it was found, and on failure. Takes a lock, as pd_analyse() does.
 */
struct pd_table *pd_unwound_functions_of(struct pd_binaries *binaries,
					 const struct pd_binary *binary, struct pd_job *job);
