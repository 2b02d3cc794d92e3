/* Which of many address ranges, nested or not, holds an address. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

#define PD_NO_OWNER UINT32_MAX

struct pd_owned_range {
	uint64_t start;
	uint64_t end;
	uint32_t owner;
};

/** Starts zeroed, apart from `code`. Add ranges, seal it, then look addresses up. */
struct pd_ranges {
	/* A linker keeps the DWARF of code that it discards, with addresses outside of this. */
	struct pd_code_bounds {
		uint64_t start;
		uint64_t end;
	} code;
	PD_VECTOR(struct pd_owned_range) list; /* Once sealed: in order, and apart. */
	size_t read;
};

/** Adds those of a DIE. If its list of ranges is damaged, `problem` says so. */
bool pd_ranges_add(struct pd_ranges *ranges, Dwarf_Die *die, uint32_t owner,
		   struct pd_error *problem, struct pd_error *err);

/** Where ranges overlap, the one that starts later wins, and then the higher owner. */
bool pd_ranges_seal(struct pd_ranges *ranges, struct pd_error *err);

uint32_t pd_owner_at(const struct pd_ranges *ranges, uint64_t address);

/** Blames the last failure of libdw on this thread, as damage. Returns false. */
bool pd_fail_dwarf(struct pd_error *problem, const char *what);
