/* The functions of one compilation unit, and the calls that were inlined into them. */
#pragma once

#include "base/arena.h"
#include "symbols/debug/ranges.h"

struct pd_scope_name;

struct pd_scope {
	uint32_t caller;    /* A lower index, or PD_NO_OWNER for a function that was not inlined. */
	uint32_t call_file; /* As the unit's line table numbers them; UINT32_MAX if unknown. */
	uint32_t call_line;
	struct pd_scope_name *name; /* NULL if it has none, or was not inlined. */
};

/** Starts zeroed, apart from ranges.code. */
struct pd_scopes {
	PD_VECTOR(struct pd_scope) list;
	struct pd_ranges ranges; /* Their owners are the innermost scopes. */
	PD_VECTOR(struct pd_scope_name *) names;
	struct pd_arena arena;
};

/** Reads a whole unit, or what damage leaves of it. Keeps nothing of libdw's. */
void pd_scopes_read(struct pd_scopes *scopes, struct pd_dwarf_reader *reader, Dwarf_Die *unit);

/** Leaves them empty. */
void pd_scopes_deinit(struct pd_scopes *scopes);

/**
 * Demangles it on first use, in any number of threads. It gets its parameters if the binary's
 * symbols have an overload of it, as a symbol would. NULL when memory runs out.
 */
const char *pd_scope_name_text(struct pd_scope_name *name, struct pd_table *symbols,
			       struct pd_error *err);
