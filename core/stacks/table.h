/* Distinct stacks with their weights: gathered in a hash table, then shelved as a sorted run. */
#pragma once

#include "stacks/labels.h"
#include "stacks/shelf.h"

/** A line of a folded file. The next one follows it in memory. */
struct pd_folded {
	uint64_t weight;
	uint64_t group; /* Which file it belongs to. */
	uint32_t count;
	uint32_t labels[]; /* The thread's, then the frames' from the outermost; padded with 0. */
};

PD_INLINE size_t pd_folded_size(size_t count)
{
	return (offsetof(struct pd_folded, labels) + 4 * count + 7) & ~(size_t)7;
}

/** How many labels two stacks start with alike. */
PD_INLINE size_t pd_shared_depth(const struct pd_folded *a, const struct pd_folded *b)
{
	size_t most = PD_MIN(a->count, b->count);
	size_t depth = 0;
	while (depth + 4 <= most && memcmp(a->labels + depth, b->labels + depth, 16) == 0)
		depth += 4;
	while (depth < most && a->labels[depth] == b->labels[depth])
		depth++;
	return depth;
}

/** The order of a run: by group, then name by name. */
PD_INLINE int pd_compare_folded(const struct pd_folded *a, const struct pd_folded *b,
				const uint32_t *ranks)
{
	if (a->group != b->group)
		return PD_ORDER(a->group, b->group);
	size_t depth = pd_shared_depth(a, b);
	if (depth == a->count || depth == b->count)
		return PD_ORDER(a->count, b->count);
	return PD_ORDER(ranks[a->labels[depth]], ranks[b->labels[depth]]);
}

enum {
	PD_DRAFTS = 4,
	PD_ALIASES = 1 << 16
};

struct pd_draft {
	pd_buffer stack; /* Its count is 0 unless the stack waits to be counted. */
	uint32_t hash;
	uint64_t alias;
};

/** A second way to a stack, by a number of the caller's that is cheaper to get than its labels. */
struct pd_alias {
	uint64_t alias;
	uint32_t offset;
	uint32_t weight; /* Not yet added to the stack, which lies far away in memory. */
};

/** Starts zeroed. A stack waits its turn in `drafts` while the memory that it needs is fetched. */
struct pd_stack_table {
	struct pd_draft drafts[PD_DRAFTS];
	size_t turn;
	pd_buffer stacks;
	size_t count;
	uint64_t *slots; /* The top half of a hash, above a stack's offset + 1; or 0. */
	size_t mask;
	struct pd_alias *aliases; /* PD_ALIASES, in pairs. A newcomer ousts the older of a pair. */
};

/** Room for a stack with so many labels, to fill in and then pd_count_draft(). NULL on failure. */
struct pd_folded *pd_draft_stack(struct pd_stack_table *table, size_t count, struct pd_error *err);

/** The alias is a well-mixed number that no other stack has, or 0. */
bool pd_count_draft(struct pd_stack_table *table, uint64_t alias, struct pd_error *err);

/** Moves an alias's weight to its stack, and some more with it. */
void pd_settle_alias(struct pd_stack_table *table, struct pd_alias *alias, uint64_t more);

PD_INLINE struct pd_alias *pd_pair_for(const struct pd_stack_table *table, uint64_t alias)
{
	return &table->aliases[alias % (PD_ALIASES / 2) * 2];
}

PD_INLINE void pd_expect_alias(const struct pd_stack_table *table, uint64_t alias)
{
	if (table->aliases)
		__builtin_prefetch(pd_pair_for(table, alias));
}

/** Adds to the stack that was counted with an alias. False if the table does not remember. */
PD_INLINE bool pd_count_by_alias(struct pd_stack_table *table, uint64_t alias, uint64_t weight)
{
	if (!alias || !table->aliases)
		return false;
	struct pd_alias *pair = pd_pair_for(table, alias);
	struct pd_alias *known = &pair[pair[0].alias != alias];
	if (known->alias != alias)
		return false;
	if (weight <= UINT32_MAX - known->weight)
		known->weight += (uint32_t)weight;
	else
		pd_settle_alias(table, known, weight);
	return true;
}

/** The memory that the table needs, by the time it is being sorted. */
static inline size_t pd_table_footprint(const struct pd_stack_table *table)
{
	return table->stacks.count + 8 * table->mask + 16 * table->count;
}

/** Adds the stacks, drafts too, to a shelf in order, and empties the table. */
bool pd_shelve_table(struct pd_stack_table *table, const struct pd_ranking *ranking,
		     struct pd_shelf *shelf, struct pd_error *err);

void pd_stack_table_deinit(struct pd_stack_table *table);
