/* A kernel module is not linked yet, so its DWARF lacks its addresses and offsets. */
#pragma once

#include "symbols/elf_file.h"

/** Code outside .text is placed from here up, where no offset into .text can meet it. */
#define PD_OUTSIDE_TEXT UINT64_C(0x80000000)

/** Applies a section's relocations to a copy of it, with .text at address 0. */
bool pd_relocate_debug_section(const struct pd_elf *file, Elf_Scn *section, uint8_t *copy,
			       size_t size, struct pd_error *problem);
