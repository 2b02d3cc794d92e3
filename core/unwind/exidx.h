/* 32-bit Arm's own unwind tables, .ARM.exidx and .ARM.extab, which libdw does not read. */
#pragma once

#include "symbols/elf_file.h"
#include "unwind/rule.h"

/** Starts zeroed, and borrows from the file. */
struct pd_exidx {
	struct pd_bytes index;
	struct pd_bytes table;
	uint32_t index_address;
	uint32_t table_address;
	bool big_endian;
};

void pd_exidx_load(struct pd_exidx *exidx, const struct pd_elf *file);

/**
 * False if the function at an ELF address has no entry. There is one rule for a whole function,
 * which does not hold in its prologue and epilogue.
 */
bool pd_exidx_rule(const struct pd_exidx *exidx, const struct pd_arch *arch, uint32_t address,
		   struct pd_rule *rule);
