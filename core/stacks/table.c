#include "stacks/table.h"

#include "base/sort.h"
#include "stacks/hash.h"
#include "stacks/stack.h"

enum {
	FIRST_SLOTS = 1 << 12,
	KEY_AT = offsetof(struct pd_folded, group), /* From here on, bytes tell stacks apart. */
};

static struct pd_folded *stack_at(const struct pd_stack_table *table, size_t offset)
{
	return (struct pd_folded *)(table->stacks.items + offset);
}

static bool grow_slots(struct pd_stack_table *table, struct pd_error *err)
{
	size_t count = table->slots ? 2 * (table->mask + 1) : FIRST_SLOTS;
	uint64_t *slots = pd_allocate_table(count, sizeof(*slots), err);
	if (!slots)
		return false;
	for (size_t i = 0; table->slots && i <= table->mask; i++) {
		size_t at = table->slots[i] >> 32;
		while (table->slots[i] && slots[at & (count - 1)])
			at++;
		if (table->slots[i])
			slots[at & (count - 1)] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->mask = count - 1;
	return true;
}

struct pd_folded *pd_draft_stack(struct pd_stack_table *table, size_t count, struct pd_error *err)
{
	pd_buffer *room = &table->drafts[table->turn % PD_DRAFTS].stack;
	size_t size = pd_folded_size(count);
	if (!pd_reserve(room, size, err))
		return NULL;
	room->count = size;
	memset(room->items + size - 4, 0, 4);
	struct pd_folded *stack = (struct pd_folded *)room->items;
	stack->count = (uint32_t)count;
	return stack;
}

void pd_settle_alias(struct pd_stack_table *table, struct pd_alias *alias, uint64_t more)
{
	pd_add_weight(&more, alias->weight);
	if (more)
		pd_add_weight(&stack_at(table, alias->offset)->weight, more);
	alias->weight = 0;
}

static void note_alias(struct pd_stack_table *table, uint64_t alias, size_t offset)
{
	struct pd_alias *pair = pd_pair_for(table, alias);
	/* A stack can come again while its draft waits. */
	if (pair[0].alias == alias)
		return;
	pd_settle_alias(table, &pair[1], 0);
	pair[1] = pair[0];
	pair[0] = (struct pd_alias){ alias, (uint32_t)offset };
}

static bool settle(struct pd_stack_table *table, struct pd_draft *draft, struct pd_error *err)
{
	const struct pd_folded *stack = (const struct pd_folded *)draft->stack.items;
	size_t size = draft->stack.count;
	draft->stack.count = 0;
	if (size == 0)
		return true;
	size_t at = draft->hash;
	for (; table->slots[at & table->mask]; at++) {
		uint64_t slot = table->slots[at & table->mask];
		struct pd_folded *known = stack_at(table, (uint32_t)slot - 1);
		if (slot >> 32 == draft->hash && known->count == stack->count &&
		    memcmp((uint8_t *)known + KEY_AT, (const uint8_t *)stack + KEY_AT,
			   size - KEY_AT) == 0) {
			pd_add_weight(&known->weight, stack->weight);
			note_alias(table, draft->alias, (uint32_t)slot - 1);
			return true;
		}
	}
	size_t offset = table->stacks.count;
	if (!pd_append(&table->stacks, stack, size, err))
		return false;
	table->slots[at & table->mask] = (uint64_t)draft->hash << 32 | (offset + 1);
	note_alias(table, draft->alias, offset);
	return 2 * ++table->count < table->mask || grow_slots(table, err);
}

static void fetch_likely_match(const struct pd_stack_table *table, const struct pd_draft *draft)
{
	uint64_t slot = table->slots[draft->hash & table->mask];
	if (!slot)
		return;
	const uint8_t *known = table->stacks.items + (uint32_t)slot - 1;
	size_t last = PD_MIN(draft->stack.count, table->stacks.count - ((uint32_t)slot - 1));
	__builtin_prefetch(known);
	__builtin_prefetch(known + last / 2);
	__builtin_prefetch(known + last);
}

bool pd_count_draft(struct pd_stack_table *table, uint64_t alias, struct pd_error *err)
{
	if (!table->aliases)
		table->aliases = pd_allocate_table(PD_ALIASES, sizeof(*table->aliases), err);
	if (!table->aliases || (!table->slots && !grow_slots(table, err)))
		return false;
	size_t turn = table->turn++;
	struct pd_draft *draft = &table->drafts[turn % PD_DRAFTS];
	size_t words = (draft->stack.count - KEY_AT) / 8;
	draft->hash =
		(uint32_t)pd_hash_words(draft->stack.items + KEY_AT, words, pd_salt_from(table));
	draft->alias = alias;
	__builtin_prefetch(&table->slots[draft->hash & table->mask]);
	fetch_likely_match(table, &table->drafts[(turn - 1) % PD_DRAFTS]);
	return settle(table, &table->drafts[table->turn % PD_DRAFTS], err);
}

/*
 * Stacks share long beginnings, which a comparison would read again and again. So they are sorted
 * by as many ranks as fit in a number, and then those that tie by the next such number.
 */

struct sorting {
	const struct pd_stack_table *table;
	const uint32_t *ranks;
	unsigned rank_bits;
	struct pd_map_entry *pairs; /* A key, and a stack's offset. */
	PD_VECTOR(struct tie {
		size_t first;
		size_t count;
		size_t depth;
	})
	ties;
};

/** Fetches some bytes of a stack that a loop will soon come to. */
PD_INLINE void fetch_ahead(const struct sorting *sorting, size_t at, size_t end, size_t offset)
{
	const pd_buffer *stacks = &sorting->table->stacks;
	if (at + 8 < end)
		__builtin_prefetch(stacks->items +
				   PD_MIN(sorting->pairs[at + 8].value + offset, stacks->count));
}

static void load_keys(const struct sorting *sorting, struct tie tie)
{
	size_t end = tie.depth + 64 / sorting->rank_bits;
	for (size_t i = tie.first; i < tie.first + tie.count; i++) {
		const struct pd_folded *stack = stack_at(sorting->table, sorting->pairs[i].value);
		fetch_ahead(sorting, i, tie.first + tie.count, pd_folded_size(tie.depth));
		uint64_t key = 0;
		for (size_t depth = tie.depth; depth < end; depth++) {
			key <<= sorting->rank_bits;
			key |= depth < stack->count ? sorting->ranks[stack->labels[depth]] : 0;
		}
		sorting->pairs[i].key = key;
	}
}

/** Sorts by the keys, and notes the ties as being at a depth. No two stacks tie for ever. */
static bool sort_by_keys(struct sorting *sorting, size_t first, size_t count, size_t depth,
			 struct pd_error *err)
{
	const struct pd_map_entry *pairs = sorting->pairs;
	pd_sort_pairs(sorting->pairs + first, count);
	for (size_t start = first, end = first; start < first + count; start = end) {
		while (end < first + count && pairs[end].key == pairs[start].key)
			end++;
		struct tie tie = { start, end - start, depth };
		if (tie.count > 1 && !pd_push(&sorting->ties, tie, err))
			return false;
	}
	return true;
}

static bool sort_stacks(struct sorting *sorting, struct pd_error *err)
{
	const struct pd_stack_table *table = sorting->table;
	for (size_t i = 0, offset = 0; i < table->count; i++) {
		sorting->pairs[i] = (struct pd_map_entry){ stack_at(table, offset)->group, offset };
		offset += pd_folded_size(stack_at(table, offset)->count);
	}
	bool ok = sort_by_keys(sorting, 0, table->count, 0, err);
	while (ok && sorting->ties.count) {
		struct tie tie = sorting->ties.items[--sorting->ties.count];
		load_keys(sorting, tie);
		ok = sort_by_keys(sorting, tie.first, tie.count,
				  tie.depth + 64 / sorting->rank_bits, err);
	}
	free(sorting->ties.items);
	return ok;
}

bool pd_shelve_table(struct pd_stack_table *table, const struct pd_ranking *ranking,
		     struct pd_shelf *shelf, struct pd_error *err)
{
	for (size_t i = 0; i < PD_DRAFTS; i++) {
		if (!settle(table, &table->drafts[i], err))
			return false;
	}
	for (size_t i = 0; table->aliases && i < PD_ALIASES; i++)
		pd_settle_alias(table, &table->aliases[i], 0);
	struct sorting sorting = {
		.table = table,
		.ranks = ranking->ranks,
		.rank_bits = (unsigned)(64 - __builtin_clzll(ranking->count | 1)),
		.pairs = pd_allocate(table->count + 1, sizeof(*sorting.pairs), err),
	};
	bool ok = sorting.pairs && sort_stacks(&sorting, err);
	for (size_t i = 0; ok && i < table->count; i++) {
		const struct pd_folded *stack = stack_at(table, sorting.pairs[i].value);
		fetch_ahead(&sorting, i, table->count, 0);
		fetch_ahead(&sorting, i, table->count, 64);
		ok = pd_shelf_add(shelf, stack, pd_folded_size(stack->count), err);
	}
	free(sorting.pairs);
	if (table->slots)
		memset(table->slots, 0, (table->mask + 1) * sizeof(*table->slots));
	free(table->aliases);
	table->aliases = NULL;
	table->stacks.count = 0;
	table->count = 0;
	return ok;
}

void pd_stack_table_deinit(struct pd_stack_table *table)
{
	for (size_t i = 0; i < PD_DRAFTS; i++)
		free(table->drafts[i].stack.items);
	free(table->stacks.items);
	free(table->slots);
	free(table->aliases);
	*table = (struct pd_stack_table){ 0 };
}
