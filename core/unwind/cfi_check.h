/*
 * libdw keeps an array up to the highest register that a table names, and a copy of it for each
 * state that the table remembers, so a few damaged bytes can cost gigabytes. This looks first.
 */
#pragma once

#include "symbols/elf_file.h"

/** Whether all of an .eh_frame or .debug_frame is within the limits. False on failure too. */
bool pd_cfi_is_modest(const struct pd_elf *file, Elf_Data *section, bool is_eh_frame,
		      struct pd_error *err);
