/* Where functions start and end, by the unwind table that even a stripped binary keeps. */
#pragma once

#include "symbols/elf_file.h"

/** Fills and seals a zeroed table with `[NAME+0xSTART]` for each function. */
bool pd_read_unwound_functions(const struct pd_elf *file, struct pd_bytes name,
			       struct pd_table *table, struct pd_job *job);
