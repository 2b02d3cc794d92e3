/* One thread's hash table of distinct stacks, which it writes out as a sorted run when full. */
#pragma once

#include "profile/stack_store.h"

enum {
	PD_SHORTCUTS = 1 << 16
};

/** Finds a stack by a fingerprint of its addresses, which saves resolving its frames. */
struct pd_shortcut {
	uint64_t fingerprint;
	uint64_t offset;
};

/** Starts zeroed. The last sample is counted late, so that the memory for it can be prefetched. */
struct pd_stack_table {
	pd_buffer stacks;
	size_t count;
	uint64_t *slots; /* The top half of a hash, above a stack's offset + 1; or 0. */
	size_t mask;
	struct pd_shortcut *shortcuts; /* A two-way cache that evicts the older entry. */
	struct pd_pending_draft {
		size_t size; /* 0 if there is none. It lies at the end of `stacks`. */
		uint32_t hash;
		uint64_t fingerprint;
	} draft;
	struct pd_stack *late_stack; /* That the last shortcut led to, or NULL. */
	uint64_t late_weight;
};

/** Room for a stack to fill in, and then to give to pd_count_draft(). NULL on failure. */
struct pd_stack *pd_draft_stack(struct pd_stack_table *table, size_t depth, struct pd_error *err);

/** The fingerprint is a well-mixed number that no other stack has, or 0. */
bool pd_count_draft(struct pd_stack_table *table, uint64_t fingerprint, struct pd_error *err);

PD_INLINE struct pd_shortcut *pd_shortcuts_for(const struct pd_stack_table *table,
					       uint64_t fingerprint)
{
	return &table->shortcuts[fingerprint % (PD_SHORTCUTS / 2) * 2];
}

PD_INLINE void pd_add_late_sample(struct pd_stack_table *table)
{
	if (!table->late_stack)
		return;
	table->late_stack->samples++;
	pd_add_weight(&table->late_stack->weight, table->late_weight);
	table->late_stack = NULL;
}

/** Adds a sample to the stack that was counted with a fingerprint. False if none is remembered. */
PD_INLINE bool pd_count_by_fingerprint(struct pd_stack_table *table, uint64_t fingerprint,
				       uint64_t weight)
{
	if (!fingerprint || !table->shortcuts)
		return false;
	const struct pd_shortcut *pair = pd_shortcuts_for(table, fingerprint);
	const struct pd_shortcut *known = &pair[pair[0].fingerprint != fingerprint];
	if (known->fingerprint != fingerprint)
		return false;
	pd_add_late_sample(table);
	table->late_stack = (struct pd_stack *)(table->stacks.items + known->offset);
	table->late_weight = weight;
	__builtin_prefetch(table->late_stack, 1);
	return true;
}

/** The memory that the table needs, by the time it is being sorted. */
static inline size_t pd_table_footprint(const struct pd_stack_table *table)
{
	return table->stacks.count + 8 * table->mask + 16 * table->count;
}

/** Starts zeroed, apart from the spool's limit. */
struct pd_stack_runs {
	struct pd_spool spool;
	PD_VECTOR(struct pd_stack_run) list;
};

/** Adds the stacks as one run, in the profile's order, and empties the table. */
bool pd_write_run(struct pd_stack_table *table, const struct pd_profile *profile,
		  struct pd_stack_runs *runs, struct pd_error *err);

void pd_stack_table_deinit(struct pd_stack_table *table);
