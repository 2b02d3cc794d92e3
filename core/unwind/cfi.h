/* DWARF's call frame information in one ELF file: .eh_frame and .debug_frame, read by libdw. */
#pragma once

#include "symbols/elf_file.h"
#include "unwind/rule.h"

/** Starts zeroed. For one thread at a time, though the rules that it gives may be shared. */
struct pd_cfi {
	struct pd_elf file;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame;
};

/** Loads the tables of `file`, which is open. Nothing more can be read from it afterwards. */
void pd_cfi_load(struct pd_cfi *cfi, struct pd_error *err);

void pd_cfi_deinit(struct pd_cfi *cfi);

/** False if neither table covers the ELF address. The rule borrows from the tables. */
bool pd_cfi_rule(struct pd_cfi *cfi, const struct pd_arch *arch, uint64_t address,
		 struct pd_rule *rule);
