/* The DWARF of one ELF file, and what has been read from it so far. */
#pragma once

#include "symbols/debug/units.h"
#include "symbols/search.h"

/** Starts zeroed, which is a file without DWARF. It must not move. */
struct pd_debug_file {
	const struct pd_places *places;
	char *path;
	struct pd_error problem; /* With the file as a whole; without a path, why there is none. */
	struct pd_code_bounds code;
	struct pd_debug_sections own;
	struct pd_debug_sections shared; /* What dwz has moved to a file for several binaries. */
	bool has_shared;
	struct pd_gate gate;
	struct pd_unit_table listed_units;
	struct pd_unit_table all_units;
};

/** The ELF file may be closed afterwards. DWARF that cannot be read is no failure. */
bool pd_debug_file_open(struct pd_debug_file *file, const struct pd_places *places,
			const struct pd_elf *elf, const char *path, struct pd_job *job);

/** Leaves it zeroed. */
void pd_debug_file_close(struct pd_debug_file *file);

static inline bool pd_debug_file_has_units(const struct pd_debug_file *file)
{
	return file->own.of[PD_DEBUG_INFO].size;
}

/* Any number of threads may call these. They read different units at once. */

/** The unit that describes an address, with its scopes read. NULL if none does, or on failure. */
struct pd_unit *pd_unit_at(struct pd_debug_file *file, uint64_t address, struct pd_job *job);

bool pd_unit_read_lines(struct pd_debug_file *file, struct pd_unit *unit, struct pd_job *job);

/** The first thing that could not be read, if any. */
void pd_debug_file_problem(const struct pd_debug_file *file, struct pd_error *problem);
