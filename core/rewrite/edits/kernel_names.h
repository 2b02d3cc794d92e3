/* perf tells the kernel from its modules by their names, so some renames would change the meaning.
 */
#pragma once

#include "rewrite/edits/edits.h"

#define PD_KERNEL_NAME "[kernel.kallsyms]"

static inline bool pd_is_kernel_mode(enum pd_mode mode)
{
	return mode == PD_MODE_KERNEL || mode == PD_MODE_GUEST_KERNEL;
}

/** Whether perf takes a kernel-mode entry with this name for a module. */
bool pd_names_module(struct pd_bytes name);

/** For a name that nothing maps. */
enum pd_mode pd_guess_mode(struct pd_bytes name);

bool pd_maps_kernel(const struct pd_file_edit *file);

bool pd_check_kernel_rename(const struct pd_file_edit *file, struct pd_bytes new_name,
			    struct pd_error *err);
