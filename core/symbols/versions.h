/*
 * Which files names have been taken from. A later capture of a growing recording can keep what was
 * worked out with those names only if it finds the same files.
 */
#pragma once

#include "symbols/binaries.h"

/** Starts zeroed. */
struct pd_symbol_versions {
	PD_VECTOR(struct pd_file_version) files;
	PD_VECTOR(struct pd_jit_version) processes;
};

/** Lists all that has been looked for so far, whether or not it was found. */
bool pd_list_symbol_versions(const struct pd_binaries *binaries,
			     struct pd_symbol_versions *versions, struct pd_error *err);

/** Looks for each again, in the same recording or in more of it. False on failure too. */
bool pd_symbols_are_unchanged(struct pd_binaries *binaries,
			      const struct pd_symbol_versions *versions, struct pd_job *job);

void pd_symbol_versions_deinit(struct pd_symbol_versions *versions);
