#include "profile/branches/edges.h"

enum {
	CACHED_ADDRESSES = 4096,
	MAX_COUNTER_EDGES = 64 << 10,
};

struct resolved_address {
	struct pd_code_address key;
	struct pd_edge_end end;
	bool starts_function;
	bool is_transient; /* JIT code may have another name at the next moment. */
};

struct pd_edge_counter {
	struct pd_edge_profile *profile;
	struct pd_binaries *binaries;
	struct pd_edge_table table;
	struct resolved_address cache[CACHED_ADDRESSES];
};

static bool same_end(const struct pd_edge_end *a, const struct pd_edge_end *b)
{
	return a->address == b->address && a->binary == b->binary && a->symbol == b->symbol;
}

static uint64_t hash_end(const struct pd_edge_end *end)
{
	return pd_mix(end->address ^ pd_mix((uintptr_t)end->symbol ^ (uintptr_t)end->binary));
}

static bool add_edge(struct pd_edge_table *table, const struct pd_edge *edge, struct pd_error *err)
{
	uint64_t hash = pd_mix(hash_end(&edge->from) + edge->kind) ^ hash_end(&edge->to);
	for (const uint64_t *number; (number = pd_map_find(&table->numbers, hash)); hash++) {
		struct pd_edge *known = &table->edges.items[*number - 1];
		if (known->kind == edge->kind && same_end(&known->from, &edge->from) &&
		    same_end(&known->to, &edge->to)) {
			known->count += edge->count;
			known->mispredicted += edge->mispredicted;
			return true;
		}
	}
	uint64_t *number =
		pd_push(&table->edges, *edge, err) ? pd_map_add(&table->numbers, hash, err) : NULL;
	if (number)
		*number = table->edges.count;
	return number;
}

static void clear_table(struct pd_edge_table *table)
{
	free(table->edges.items);
	pd_map_deinit(&table->numbers);
	*table = (struct pd_edge_table){ 0 };
}

struct pd_edge_counter *pd_edge_counter_create(struct pd_edge_profile *profile,
					       struct pd_binaries *binaries, struct pd_error *err)
{
	struct pd_edge_counter *counter = pd_allocate(1, sizeof(*counter), err);
	if (counter) {
		counter->profile = profile;
		counter->binaries = binaries;
	}
	return counter;
}

static bool resolve(struct pd_binaries *binaries, struct pd_code_address at,
		    const struct pd_moment *moment, struct resolved_address *resolved,
		    struct pd_job *job)
{
	struct pd_place place = { .file_offset = at.address, .elf_address = at.address };
	enum pd_naming naming = PD_NAMED_BY_ADDRESS;
	if (at.region && !pd_naming_of(binaries, at.region, &naming, job))
		return false;
	bool by_moment = moment && naming == PD_NAMED_BY_MOMENT;
	if (at.region &&
	    !(by_moment ? pd_resolve_at(binaries, at.region, moment, at.address, &place, job)
			: pd_resolve(binaries, at.region, at.address, &place, job)))
		return false;
	*resolved = (struct resolved_address){
		.key = at,
		.end = { place.binary, place.symbol, place.elf_address, place.file_offset },
		.starts_function = place.symbol && place.symbol_offset == 0,
		.is_transient = by_moment,
	};
	return true;
}

/** Valid until the next call. */
PD_INLINE const struct resolved_address *look_up(struct pd_edge_counter *counter,
						 struct pd_code_address at,
						 const struct pd_moment *moment, struct pd_job *job)
{
	struct resolved_address *slot = &counter->cache[pd_mix(at.address) % CACHED_ADDRESSES];
	bool hit = slot->key.address == at.address && slot->key.region == at.region &&
		   !slot->is_transient;
	return hit || resolve(counter->binaries, at, moment, slot, job) ? slot : NULL;
}

bool pd_count_edge(struct pd_edge_counter *counter, struct pd_edge *edge,
		   struct pd_code_address from, struct pd_code_address to,
		   const struct pd_moment *moment, struct pd_job *job)
{
	const struct resolved_address *resolved = look_up(counter, from, moment, job);
	if (!resolved)
		return false;
	edge->from = resolved->end;
	resolved = look_up(counter, to, moment, job);
	if (!resolved)
		return false;
	edge->to = resolved->end;
	edge->to_function = resolved->starts_function;
	return add_edge(&counter->table, edge, &job->error) &&
	       (counter->table.edges.count < MAX_COUNTER_EDGES ||
		pd_edge_counter_flush(counter, &job->error));
}

bool pd_edge_counter_flush(struct pd_edge_counter *counter, struct pd_error *err)
{
	bool ok = true;
	pthread_mutex_lock(&counter->profile->mutex);
	pd_each(edge, &counter->table.edges)
		ok = ok && add_edge(&counter->profile->table, edge, err);
	pthread_mutex_unlock(&counter->profile->mutex);
	clear_table(&counter->table);
	return ok;
}

void pd_edge_counter_destroy(struct pd_edge_counter *counter)
{
	if (counter)
		clear_table(&counter->table);
	free(counter);
}

/** What a branch means for the binary that it goes to. */
static bool add_arrival(struct pd_edge_table *table, struct pd_edge branch, struct pd_error *err)
{
	struct pd_edge entry = { .from.binary = branch.to.binary,
				 .to = branch.to,
				 .kind = PD_EDGE_ENTRY,
				 .count = branch.count,
				 .mispredicted = branch.mispredicted };
	if (!pd_local_target(&branch) && !add_edge(table, &entry, err))
		return false;
	struct pd_edge back = { branch.to, branch.to, PD_EDGE_RETURN, .count = branch.count };
	bool returns =
		branch.to.symbol && branch.to.symbol != branch.from.symbol && !branch.to_function;
	return !returns || add_edge(table, &back, err);
}

int pd_compare_binaries(const struct pd_binary *a, const struct pd_binary *b)
{
	if (a == b || !a || !b)
		return (a != NULL) - (b != NULL);
	int order = pd_compare_bytes(a->name, b->name)
			    ?: pd_compare_bytes(a->recorded_id, b->recorded_id);
	return order ?: PD_ORDER((uintptr_t)a, (uintptr_t)b);
}

static int compare_symbols(const struct pd_symbol *a, const struct pd_symbol *b)
{
	if (a == b || !a || !b)
		return (a != NULL) - (b != NULL);
	return pd_compare_bytes(a->name, b->name) ?: PD_ORDER(a->start, b->start);
}

/** Targets in other binaries come before the rest, since the optimisers' files have 0 for them. */
static int compare_edges(const void *left, const void *right)
{
	const struct pd_edge *a = left;
	const struct pd_edge *b = right;
	int order = pd_compare_binaries(a->from.binary, b->from.binary);
	order = order ?: PD_ORDER(a->kind, b->kind);
	order = order ?: PD_ORDER(a->from.address, b->from.address);
	order = order ?: PD_ORDER(pd_local_target(a) != NULL, pd_local_target(b) != NULL);
	order = order ?: pd_compare_binaries(a->to.binary, b->to.binary);
	order = order ?: PD_ORDER(a->to.address, b->to.address);
	order = order ?: compare_symbols(a->from.symbol, b->from.symbol);
	return order ?: compare_symbols(a->to.symbol, b->to.symbol);
}

bool pd_edge_profile_finish(struct pd_edge_profile *profile, struct pd_error *err)
{
	struct pd_edge_table *table = &profile->table;
	for (size_t i = 0, counted = table->edges.count; i < counted; i++) {
		struct pd_edge edge = table->edges.items[i];
		if (edge.kind == PD_EDGE_BRANCH && edge.to.binary && !edge.is_trap &&
		    !add_arrival(table, edge, err))
			return false;
	}
	pd_map_deinit(&table->numbers);
	pd_sort(&table->edges, compare_edges);
	const struct pd_edge *edges = table->edges.items;
	for (size_t i = 0; i < table->edges.count;) {
		struct pd_binary_edges group = { edges[i].from.binary };
		for (; i < table->edges.count && edges[i].from.binary == group.binary; i++) {
			struct pd_edge_list *list = &group.of_kind[edges[i].kind];
			list->items = list->items ?: &edges[i];
			list->count++;
		}
		if (group.binary && group.of_kind[PD_EDGE_RANGE].count &&
		    !pd_push(&profile->binaries, group, err))
			return false;
	}
	return true;
}

void pd_edge_profile_deinit(struct pd_edge_profile *profile)
{
	clear_table(&profile->table);
	free(profile->binaries.items);
}
