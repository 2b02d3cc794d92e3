/* The other files that DWARF refers to. Each function sets `problem` if one is not to be had. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/search.h"

/** Opens the file to which dwz has moved what this one shares with others, if it has. */
bool pd_open_dwz_file(const struct pd_places *places, const struct pd_elf *file, const char *path,
		      struct pd_elf *shared, struct pd_error *problem, struct pd_job *job);

/** Replaces a skeleton unit by the real one in its .dwo file. Leaves any other unit as it is. */
bool pd_enter_split_unit(const struct pd_places *places, Dwarf_Die *unit, struct pd_error *problem,
			 struct pd_error *err);
