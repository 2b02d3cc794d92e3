/*
 * A module's mapping starts with its executable sections, which the kernel lays out in the order of
 * the file. Some linkers put others before .text, and a capture by perf does not say so.
 */
#pragma once

#include "symbols/elf_file.h"

/** How far into the mapping .text lies. False if the file does not tell, and on failure. */
bool pd_module_text_offset(const struct pd_elf *file, uint64_t *offset, struct pd_error *err);
