#include "profile/stack_table.h"

#include "base/hash.h"
#include "base/sort.h"

enum {
	FIRST_SLOTS = 1 << 10,
	KEY_AT = offsetof(struct pd_stack, group), /* From here on, bytes tell stacks apart. */
};

static struct pd_stack *stack_at(const struct pd_stack_table *table, size_t offset)
{
	return (struct pd_stack *)(table->stacks.items + offset);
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

struct pd_stack *pd_draft_stack(struct pd_stack_table *table, size_t depth, struct pd_error *err)
{
	size_t end = table->stacks.count + pd_stack_size(depth);
	pd_add_late_sample(table);
	if (!pd_reserve(&table->stacks, end, err))
		return NULL;
	/* The padding is hashed and compared too. */
	memset(table->stacks.items + end - 4, 0, 4);
	struct pd_stack *draft = stack_at(table, table->stacks.count);
	draft->depth = (uint32_t)depth;
	return draft;
}

static bool add_shortcut(struct pd_stack_table *table, uint64_t fingerprint, size_t offset,
			 struct pd_error *err)
{
	if (!fingerprint)
		return true;
	if (!table->shortcuts)
		table->shortcuts = pd_allocate_table(PD_SHORTCUTS, sizeof(*table->shortcuts), err);
	if (!table->shortcuts)
		return false;
	struct pd_shortcut *pair = pd_shortcuts_for(table, fingerprint);
	/* A stack can come again while its draft is pending. */
	if (pair[0].fingerprint != fingerprint)
		pair[1] = pair[0];
	pair[0] = (struct pd_shortcut){ fingerprint, offset };
	return true;
}

/** Keeps the pending draft, or adds it to its equal and removes it. */
static bool settle_draft(struct pd_stack_table *table, struct pd_error *err)
{
	struct pd_pending_draft pending = table->draft;
	size_t offset = table->stacks.count - pending.size;
	const struct pd_stack *draft = stack_at(table, offset);
	table->draft.size = 0;
	if (pending.size == 0)
		return true;
	size_t at = pending.hash;
	for (uint64_t slot; (slot = table->slots[at & table->mask]); at++) {
		struct pd_stack *known = stack_at(table, (uint32_t)slot - 1);
		if (slot >> 32 == pending.hash && known->depth == draft->depth &&
		    memcmp((uint8_t *)known + KEY_AT, (const uint8_t *)draft + KEY_AT,
			   pending.size - KEY_AT) == 0) {
			known->samples += draft->samples;
			pd_add_weight(&known->weight, draft->weight);
			table->stacks.count = offset;
			return add_shortcut(table, pending.fingerprint, (uint32_t)slot - 1, err);
		}
	}
	table->slots[at & table->mask] = (uint64_t)pending.hash << 32 | (offset + 1);
	table->count++;
	return add_shortcut(table, pending.fingerprint, offset, err);
}

bool pd_count_draft(struct pd_stack_table *table, uint64_t fingerprint, struct pd_error *err)
{
	if (2 * table->count >= table->mask && !grow_slots(table, err))
		return false;
	const uint8_t *draft = table->stacks.items + table->stacks.count;
	size_t size = pd_stack_size(((const struct pd_stack *)draft)->depth);
	uint32_t hash =
		(uint32_t)pd_hash_words(draft + KEY_AT, (size - KEY_AT) / 8, pd_salt_from(table));
	__builtin_prefetch(&table->slots[hash & table->mask]);
	if (!settle_draft(table, err))
		return false;
	if (draft != table->stacks.items + table->stacks.count)
		memmove(table->stacks.items + table->stacks.count, draft, size);
	table->stacks.count += size;
	table->draft = (struct pd_pending_draft){ size, hash, fingerprint };
	return true;
}

/** The order of the numbers that are in use. */
struct ranking {
	const struct pd_catalog *catalog;
	enum pd_detail detail;
	PD_VECTOR(uint32_t) ranks; /* By number, from 1 up. */
	PD_VECTOR(uint32_t) used;
};

PD_INLINE bool note_use(struct ranking *ranking, uint32_t number, struct pd_error *err)
{
	while (number >= ranking->ranks.count) {
		if (!pd_push(&ranking->ranks, 0, err))
			return false;
	}
	if (ranking->ranks.items[number])
		return true;
	ranking->ranks.items[number] = 1;
	return pd_push(&ranking->used, number, err);
}

static int compare_numbers(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	return pd_compare_frames(ranking->catalog, ranking->detail, *(const uint32_t *)left,
				 *(const uint32_t *)right);
}

static void rank(struct ranking *ranking)
{
	if (ranking->used.count)
		qsort_r(ranking->used.items, ranking->used.count, sizeof(uint32_t), compare_numbers,
			ranking);
	for (size_t i = 0; i < ranking->used.count; i++)
		ranking->ranks.items[ranking->used.items[i]] = (uint32_t)i + 1;
}

/*
 * Stacks share long beginnings, which a comparison would read again and again. So they are sorted
 * by one number at a time, and then those that tie by the next: the group, the label, the thread's
 * name, and then as many frames as fit.
 */

enum {
	BY_GROUP,
	BY_LABEL,
	BY_COMM,
	BY_FRAMES,
};

struct tie {
	size_t first;
	size_t count;
	size_t round;
};

struct sorting {
	const struct pd_stack_table *table;
	struct ranking comms;
	struct ranking frames;
	unsigned rank_bits;
	struct pd_map_entry *pairs; /* A key, and a stack's offset. */
	PD_VECTOR(struct tie) ties;
};

PD_INLINE uint64_t sort_key(const struct sorting *sorting, const struct pd_stack *stack,
			    size_t round, size_t frames_per_key)
{
	if (round < BY_COMM)
		return round == BY_GROUP ? stack->group : stack->label;
	if (round == BY_COMM)
		return sorting->comms.ranks.items[stack->comm];
	size_t first = (round - BY_FRAMES) * frames_per_key;
	uint64_t key = 0;
	for (size_t depth = first; depth < first + frames_per_key; depth++) {
		key <<= sorting->rank_bits;
		key |= depth < stack->depth ? sorting->frames.ranks.items[stack->frames[depth]] : 0;
	}
	return key;
}

/** Fetches some bytes of a stack that a loop will soon come to. */
PD_INLINE void prefetch_stack(const struct sorting *sorting, size_t at, size_t end, size_t offset)
{
	const pd_buffer *stacks = &sorting->table->stacks;
	if (at + 8 < end)
		__builtin_prefetch(stacks->items +
				   PD_MIN(sorting->pairs[at + 8].value + offset, stacks->count));
}

/** No two stacks tie for ever. */
static bool break_tie(struct sorting *sorting, struct tie tie, struct pd_error *err)
{
	struct pd_map_entry *pairs = sorting->pairs;
	size_t frames_per_key = 64 / sorting->rank_bits;
	size_t depth = tie.round < BY_FRAMES ? 0 : (tie.round - BY_FRAMES) * frames_per_key;
	size_t last = tie.first + tie.count;
	bool all_equal = true;
	for (size_t i = tie.first; i < last; i++) {
		prefetch_stack(sorting, i, last, pd_stack_size(depth));
		pairs[i].key = sort_key(sorting, stack_at(sorting->table, pairs[i].value),
					tie.round, frames_per_key);
		all_equal &= pairs[i].key == pairs[tie.first].key;
	}
	if (!all_equal)
		pd_sort_pairs(pairs + tie.first, tie.count);
	for (size_t start = tie.first, end = start; start < last; start = end) {
		while (end < last && pairs[end].key == pairs[start].key)
			end++;
		struct tie next = { start, end - start, tie.round + 1 };
		if (next.count > 1 && !pd_push(&sorting->ties, next, err))
			return false;
	}
	return true;
}

static bool sort_stacks(struct sorting *sorting, struct pd_error *err)
{
	const struct pd_stack_table *table = sorting->table;
	bool ok = true;
	for (size_t i = 0, offset = 0; ok && i < table->count; i++) {
		const struct pd_stack *stack = stack_at(table, offset);
		sorting->pairs[i].value = offset;
		offset += pd_stack_size(stack->depth);
		ok = note_use(&sorting->comms, stack->comm, err);
		for (size_t depth = 0; ok && depth < stack->depth; depth++)
			ok = note_use(&sorting->frames, stack->frames[depth], err);
	}
	if (!ok)
		return false;
	rank(&sorting->comms);
	rank(&sorting->frames);
	sorting->rank_bits = (unsigned)(64 - __builtin_clzll(sorting->frames.used.count | 1));
	ok = break_tie(sorting, (struct tie){ 0, table->count, BY_GROUP }, err);
	while (ok && sorting->ties.count)
		ok = break_tie(sorting, sorting->ties.items[--sorting->ties.count], err);
	return ok;
}

static bool write_sorted(const struct sorting *sorting, struct pd_spool *spool,
			 struct pd_error *err)
{
	const struct pd_stack_table *table = sorting->table;
	struct pd_stack_writer writer = { spool };
	const struct pd_stack *before = NULL;
	bool ok = true;
	for (size_t i = 0; ok && i < table->count; i++) {
		const struct pd_stack *stack = stack_at(table, sorting->pairs[i].value);
		prefetch_stack(sorting, i, table->count, 0);
		prefetch_stack(sorting, i, table->count, 64);
		bool same_root = before && pd_have_same_root(before, stack);
		ok = pd_write_stack(&writer, stack, same_root ? pd_shared_depth(before, stack) : 0,
				    err);
		before = stack;
	}
	ok = ok && pd_flush_stacks(&writer, err);
	free(writer.pending.items);
	return ok;
}

bool pd_write_run(struct pd_stack_table *table, const struct pd_profile *profile,
		  struct pd_stack_runs *runs, struct pd_error *err)
{
	if (table->stacks.count == 0)
		return true;
	pd_add_late_sample(table);
	if (!settle_draft(table, err))
		return false;
	struct sorting sorting = {
		.table = table,
		.comms = { profile->catalog, PD_BY_NAME },
		.frames = { profile->catalog, profile->breakdown->detail },
		.pairs = pd_allocate(table->count, sizeof(*sorting.pairs), err),
	};
	struct pd_stack_run run = { &runs->spool, { runs->spool.source.size } };
	bool ok = sorting.pairs && sort_stacks(&sorting, err) &&
		  write_sorted(&sorting, &runs->spool, err);
	run.extent.size = runs->spool.source.size - run.extent.offset;
	ok = ok && (run.extent.size == 0 || pd_push(&runs->list, run, err));
	free(sorting.comms.ranks.items);
	free(sorting.comms.used.items);
	free(sorting.frames.ranks.items);
	free(sorting.frames.used.items);
	free(sorting.pairs);
	free(sorting.ties.items);
	memset(table->slots, 0, (table->mask + 1) * sizeof(*table->slots));
	free(table->shortcuts);
	table->shortcuts = NULL;
	table->stacks.count = 0;
	table->count = 0;
	return ok;
}

void pd_stack_table_deinit(struct pd_stack_table *table)
{
	free(table->stacks.items);
	free(table->slots);
	free(table->shortcuts);
	*table = (struct pd_stack_table){ 0 };
}
