/* Which of many address ranges, nested or not, holds an address. */
#pragma once

#include "symbols/debug/reader.h"

#define PD_NO_OWNER UINT32_MAX

struct pd_owned_range {
	uint64_t start;
	uint64_t end;
	uint32_t owner;
};

/** A linker keeps the DWARF of code that it discards, with addresses outside of these. */
struct pd_code_bounds {
	uint64_t start;
	uint64_t end;
};

/** Starts zeroed, apart from `code`. Add ranges, seal it, then look addresses up. */
struct pd_ranges {
	struct pd_code_bounds code;
	PD_VECTOR(struct pd_owned_range) list; /* Once sealed: in order, and apart. */
	size_t offered;
};

/* These return false once the job has failed, or the reader has a new problem. */

bool pd_ranges_add(struct pd_ranges *ranges, struct pd_owned_range range,
		   struct pd_dwarf_reader *reader);
bool pd_ranges_add_die(struct pd_ranges *ranges, Dwarf_Die *die, uint32_t owner,
		       struct pd_dwarf_reader *reader);

/** Where ranges overlap, the one that starts later wins, and then the higher owner. */
bool pd_ranges_seal(struct pd_ranges *ranges, struct pd_error *err);

uint32_t pd_owner_at(const struct pd_ranges *ranges, uint64_t address);

/** Leaves it zeroed. */
void pd_ranges_deinit(struct pd_ranges *ranges);
