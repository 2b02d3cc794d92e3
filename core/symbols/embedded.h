/* The symbols that simpleperf stores in a capture: in FILE or FILE2, or in DSO and SYMBOL records.
 */
#pragma once

#include "format/features/simpleperf_files.h"
#include "symbols/table.h"

struct pd_embedded_file {
	uint64_t type; /* A pd_file_type. */
	uint64_t min_vaddr;
	bool has_offset;
	uint64_t offset_of_min_vaddr; /* In the file for ELF; in memory for a module. */
	struct pd_table table;
};

/** The name under which the kernel's table is kept. */
#define PD_KERNEL_NAME "[kernel.kallsyms]"

/** Sets `file` to what the capture holds for a name, or to NULL. Damaged entries are left out. */
bool pd_embedded_find(struct pd_capture *capture, struct pd_bytes name,
		      struct pd_embedded_file **file, struct pd_job *job);

/** Otherwise its table has run-time addresses, as for JIT code. */
bool pd_embedded_goes_by_offset(const struct pd_embedded_file *file,
				const struct pd_region *region);

/** A run-time address in the terms of the file's table. */
uint64_t pd_embedded_address(const struct pd_embedded_file *file, const struct pd_region *region,
			     uint64_t address);
