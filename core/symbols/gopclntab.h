/* The table by which Go's runtime names functions. No release build strips it. */
#pragma once

#include "base/cursor.h"
#include "symbols/elf_file.h"

/** Adds the functions of a Go program, up to any damage. Does nothing for another file. */
bool pd_add_go_functions(const struct pd_elf *file, struct pd_table *table, struct pd_error *damage,
			 struct pd_error *err);

/**
 * The same for the table's bytes, in any layout since Go 1.2. `text` is the address of
 * runtime.text, for a table that does not state it, or 0. The cursor's error gets any failure.
 */
void pd_parse_gopclntab(struct pd_cursor whole, uint64_t text, struct pd_table *table);
