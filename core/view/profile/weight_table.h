/* A table of `share%`, `weight`, `samples` and further columns, with a row for each key. */
#pragma once

#include "profile/profile.h"
#include "view/view.h"

struct pd_weight_row {
	/* The stack's frame if its breakdown has frames, else its thread name or its label. */
	uint64_t key;
	uint64_t weight;
	uint64_t samples;
	uint32_t position; /* Among the keys. */
	bool has_namesake; /* Another row has the same `short_name`. */
};

/** What a table's functions may need. */
struct pd_weight_context {
	struct pd_capture *capture;
	const struct pd_catalog *catalog;
	const struct pd_tasks *tasks;
	uint64_t parameter; /* The breakdown's. */
};

struct pd_weight_table {
	const char *name;
	const char *columns; /* The headings after `samples`, with tabs between them. */
	const struct pd_breakdown *breakdown;
	void (*put_columns)(struct pd_out *out, const struct pd_weight_context *context,
			    const struct pd_weight_row *row);
	/* The rest is optional. */
	uint64_t needed_field; /* A PD_SAMPLE_* bit without which there is no table. */
	/* The order of keys, in place of the profile's. Those that are equal share a row. */
	int (*compare_keys)(const struct pd_weight_context *context, uint64_t a, uint64_t b);
	/* A hash of the short form of the row's filter, such as a binary's base name. */
	uint64_t (*short_name)(const struct pd_weight_context *context, uint64_t key);
	/* The keys are time steps: rows stay in their order, and an empty step has a row too. */
	bool is_series;
};

enum {
	PD_MOST_STEPS = 100
};

/** Each table must have an address of its own, by which its rows are cached. */
bool pd_render_weight_table(struct pd_chunk *chunk, const struct pd_weight_table *table,
			    size_t event);
