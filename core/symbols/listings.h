/* Symbols that come as text. Both readers work on the table's strings, which hold the text. */
#pragma once

#include "symbols/table.h"

enum {
	PD_MAX_LISTING_SIZE = 512 << 20
};

/* Lines that make no sense are skipped. */

/**
 * Lines of `ADDRESS TYPE NAME`, with a tab and `[MODULE]` after some. Collects those modules, and
 * seals the table.
 */
bool pd_parse_kallsyms(struct pd_table *table, struct pd_names *modules, struct pd_error *err);

/** Lines of `START SIZE NAME`, as JIT compilers write them to perf-PID.map. */
bool pd_parse_jit_map(struct pd_table *table, struct pd_error *err);

/** For an entry that is in_module: `[MODULE]`. */
static inline const char *pd_module_of(const struct pd_table *table,
				       const struct pd_table_entry *entry)
{
	const char *name = pd_table_name(table, entry);
	return name + strlen(name) + 1;
}
