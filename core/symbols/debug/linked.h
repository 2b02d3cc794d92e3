/* The other files that DWARF refers to. One that is not to be had is a problem, not a failure. */
#pragma once

#include "symbols/debug/reader.h"
#include "symbols/search.h"

/** Opens the file to which dwz has moved what this one shares with others, if it has. */
bool pd_open_dwz_file(const struct pd_places *places, const struct pd_elf *file, const char *path,
		      struct pd_elf *shared, struct pd_error *problem, struct pd_job *job);

/** Replaces a skeleton unit by the real one in its .dwo file. Leaves any other unit as it is. */
bool pd_enter_split_unit(const struct pd_places *places, struct pd_dwarf_reader *reader,
			 Dwarf_Die *unit);
