/* A binary's DWARF, wherever it is kept, and the compilation units that have been read from it. */
#pragma once

#include <stdatomic.h>

#include "base/gate.h"
#include "base/object_pool.h"
#include "symbols/binaries.h"
#include "symbols/debug/lines.h"
#include "symbols/debug/scopes.h"
#include "symbols/debug/sections.h"

/** The parts of a unit, each of which is read on first use. */
enum pd_unit_part {
	PD_UNIT_SCOPES,
	PD_UNIT_LINES,
	PD_UNIT_PARTS
};

struct pd_unit {
	struct pd_scopes scopes;
	struct pd_lines lines;
	/* The rest is file.c's own. */
	Dwarf_Off offset;
	struct pd_gate gate;
	atomic_bool is_read[PD_UNIT_PARTS];
	struct pd_error *problems[PD_UNIT_PARTS];
};

/** Starts zeroed. */
struct pd_debug_file {
	struct pd_binaries *binaries;
	char *path;
	struct pd_error problem; /* With the file as a whole. */
	struct pd_debug_sections sections;
	struct pd_debug_sections shared; /* What dwz has moved to a file for several binaries. */
	struct pd_object_pool handles;
	struct pd_ranges ranges; /* Their owners are units. */
	PD_VECTOR(struct pd_unit) units;
};

/** If there is no DWARF, or none that can be read, the file has no units. */
bool pd_debug_file_open(struct pd_debug_file *file, struct pd_binaries *binaries,
			const struct pd_binary *binary, struct pd_job *job);

/** Leaves it zeroed. */
void pd_debug_file_close(struct pd_debug_file *file);

/* Any number of threads may call these. */

/** The unit that describes an address, or NULL. */
struct pd_unit *pd_unit_at(const struct pd_debug_file *file, uint64_t address);

/** Reads a part, unless that has been done. Threads read different units at once. */
bool pd_unit_read(struct pd_debug_file *file, struct pd_unit *unit, enum pd_unit_part part,
		  struct pd_job *job);

/** The first thing that could not be read, if any, and how many more there are. */
void pd_debug_file_problem(const struct pd_debug_file *file, struct pd_error *problem);
