/* A binary's files, opened again for what its image does not keep: unwind tables and DWARF. */
#pragma once

#include <limits.h>

#include "symbols/elf_file.h"

/*
 * These return whether the file is now open; close it with pd_elf_close(). If not, the job may or
 * may not have failed. A file that has changed since it was first found is not opened.
 */

/** The file at binary->found_at, or the vdso. It may be a debug file, with no code. */
bool pd_reopen_binary(struct pd_binaries *binaries, const struct pd_binary *binary,
		      struct pd_elf *file, struct pd_job *job);

/**
 * The binary's separate debug file, found by build ID or by debug link. Sets `path`.
 * If only a damaged one is there, the file's `damage` says so even if it is not open.
 */
bool pd_open_debug_file(struct pd_binaries *binaries, const struct pd_binary *binary,
			struct pd_elf *file, char path[PATH_MAX], struct pd_job *job);
