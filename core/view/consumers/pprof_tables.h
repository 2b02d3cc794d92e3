/* What the stacks of a pprof profile refer to, each numbered in the order that they meet it. */
#pragma once

#include "profile/profile.h"

/** Where one segment of a binary was hit, in the addresses of its ELF file. */
struct pd_pprof_mapping {
	uint64_t first_address;
	uint64_t last_address;
	uint64_t address_less_offset;
	size_t locations;
	uint32_t name;
	uint32_t build_id;
	bool has_symbols;
	bool has_lines;
	bool is_program; /* Rather than a library, JIT code or the kernel. */
};

struct pd_pprof_location {
	const struct pd_location *location;
	uint32_t mapping_id; /* 0 if it has none. */
	size_t first_line;   /* In `line_functions`. */
};

struct pd_pprof_tables {
	struct pd_names strings; /* Escaped, as in `top`. */
	PD_VECTOR(struct pd_pprof_location) locations;
	PD_VECTOR(struct pd_pprof_mapping) mappings;
	struct pd_map functions;	    /* A key is a name's string, and below it a file's. */
	PD_VECTOR(uint32_t) line_functions; /* The ID of each line's function. */
	PD_VECTOR(uint32_t) location_ids;   /* By the catalog's number. */
	struct pd_map comms;		    /* From a pd_name's number to its string. */
	struct pd_names mapping_keys;
	size_t main_mapping;
	/* Strings that every profile has: */
	uint32_t samples, count, event, unit, pid, tid, comm, filters;
};

/** Release it with pd_release(). NULL on failure. */
const struct pd_pprof_tables *pd_pprof_tables_of(const struct pd_query *query, size_t event,
						 struct pd_job *job);
