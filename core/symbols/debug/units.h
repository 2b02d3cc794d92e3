/* Which compilation unit describes an address. There are two ways to tell, and a table for each. */
#pragma once

#include "symbols/debug/lines.h"
#include "symbols/debug/scopes.h"

/** Work that is done once, when it is first needed. Starts zeroed. */
struct pd_once {
	atomic_bool is_done;
	struct pd_error *problem; /* What could not be read, or NULL. */
};

struct pd_unit {
	uint64_t offset; /* Of its header. */
	struct pd_gate gate;
	struct pd_once scopes_read;
	struct pd_once lines_read;
	struct pd_scopes scopes;
	struct pd_lines lines;
};

/** Starts zeroed. */
struct pd_unit_table {
	struct pd_once read;
	struct pd_ranges ranges; /* Their owners are units. */
	PD_VECTOR(struct pd_unit) units;
};

/** From .debug_aranges, which is quick. clang leaves its units out of that. */
void pd_index_listed_units(struct pd_unit_table *table, struct pd_dwarf_reader *reader);

/** From the first DIE of every unit. */
void pd_index_all_units(struct pd_unit_table *table, struct pd_dwarf_reader *reader);

/** NULL if there is none. */
struct pd_unit *pd_unit_in_table(const struct pd_unit_table *table, uint64_t address);

/** Leaves it empty. */
void pd_unit_table_deinit(struct pd_unit_table *table);
