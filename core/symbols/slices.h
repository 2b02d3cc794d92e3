/*
 * A kallsyms that is parsed a slice at a time, when an address needs it. A profile hits few of the
 * kernel's 100,000 symbols, and parsing them all would be most of the wait for a small capture.
 *
 * Only the sorted lines at the start are cut into slices. The rest, the modules' above all, go to
 * an ordinary table. The source is read again for each slice, so it must not change.
 */
#pragma once

#include "base/source.h"
#include "symbols/table.h"

struct pd_kallsyms_slice {
	uint64_t first_address;
	struct pd_extent text; /* With the next slice's first line, where its last symbol ends. */
	struct pd_table *_Atomic table;
};

/** Starts zeroed. */
struct pd_slices {
	struct pd_source source;
	PD_VECTOR(struct pd_kallsyms_slice) list;
	struct pd_whole_table whole;
	uint64_t end_address;
	bool is_open;
};

/** As pd_parse_kallsyms(), for a source, which it takes over. `rest` must be zeroed. */
bool pd_cut_kallsyms(struct pd_slices *slices, struct pd_source source, struct pd_table *rest,
		     struct pd_names *modules, struct pd_job *job);

/** The table to look an address up in, which may be `rest`. NULL on failure. */
struct pd_table *pd_slice_at(struct pd_slices *slices, struct pd_table *rest, uint64_t address,
			     struct pd_error *err);

void pd_slices_deinit(struct pd_slices *slices);
