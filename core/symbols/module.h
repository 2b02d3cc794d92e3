/*
 * A module's mapping starts with its executable sections, which the kernel lays out in the order of
 * the file. Some linkers put others before .text, and a capture by perf does not say so.
 */
#pragma once

#include "symbols/elf_file.h"

struct pd_module_layout {
	uint64_t text_offset; /* How far into the mapping .text lies. */
	/* On arm64, that holds only for some kernels and processors. */
	bool assumes_kaslr;
	bool assumes_no_cortex_a53;
};

/** False if the file does not tell, and on failure. */
bool pd_lay_out_module(const struct pd_elf *file, struct pd_module_layout *layout,
		       struct pd_error *err);
