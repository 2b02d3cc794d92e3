/* Names for the stubs through which a program calls into libraries, and its own ifuncs. */
#pragma once

#include "base/map.h"
#include "symbols/elf_file.h"

/** A symbol section whose names have been added to a table's strings. */
struct pd_elf_symbols {
	Elf_Data *data; /* NULL if there is none to be read. */
	size_t first_name;
	size_t names_size;
};

static inline bool pd_symbol_has_name(const struct pd_elf_symbols *symbols, const GElf_Sym *symbol)
{
	return symbol->st_name && symbol->st_name < symbols->names_size;
}

/** `ifuncs` leads from the address of an ifunc's resolver to its name in the table's strings. */
bool pd_add_plt(const struct pd_elf *file, const struct pd_elf_symbols *dynamic,
		const struct pd_map *ifuncs, struct pd_table *table, struct pd_error *err);
