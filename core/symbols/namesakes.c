#include "symbols/namesakes.h"

#include "base/cleanup.h"
#include "base/map.h"
#include "symbols/listings.h"

enum {
	IS_DECIDED = 0x80
};

/** A function of a group. Its texts are hashed. */
struct member {
	uint64_t name;
	uint64_t signature;
	uint64_t source; /* 0 if unknown. */
	/* One C++ function has several symbols: clones, cold parts, kinds of constructors. */
	uint64_t variant;
	uint64_t start;
	size_t index;
};

typedef PD_VECTOR(struct member) member_list;

bool pd_chain_namesakes(struct pd_namesakes *namesakes, struct pd_error *err)
{
	size_t count = namesakes->hashes.count;
	size_t chains = 1;
	while (chains < count / 2)
		chains *= 2;
	namesakes->first = pd_allocate_table(chains + count, sizeof(uint32_t), err);
	if (!namesakes->first)
		return false;
	namesakes->next = namesakes->first + chains;
	namesakes->mask = chains - 1;
	for (size_t i = 0; i < count; i++) {
		uint32_t *first = &namesakes->first[namesakes->hashes.items[i] & namesakes->mask];
		namesakes->next[i] = *first;
		*first = (uint32_t)i + 1;
	}
	return true;
}

/** The link after another that has a hash, or 0. Start from 0. */
static uint32_t next_with(const struct pd_namesakes *namesakes, uint64_t hash, uint32_t link)
{
	link = link ? namesakes->next[link - 1] : namesakes->first[hash & namesakes->mask];
	while (link && namesakes->hashes.items[link - 1] != hash)
		link = namesakes->next[link - 1];
	return link;
}

static bool is_shared(const struct pd_namesakes *namesakes, uint64_t hash)
{
	uint32_t first = next_with(namesakes, hash, 0);
	return first && next_with(namesakes, hash, first);
}

/** A stub is no namesake of its target, nor a module's function of another module's. */
static uint64_t scope_of(const struct pd_table *table, const struct pd_table_entry *entry)
{
	return entry->in_module ? pd_hash(pd_bytes_of(pd_module_of(table, entry)), 0)
				: entry->is_plt;
}

static bool hash_entries(struct pd_table *table, struct pd_error *err)
{
	struct pd_namesakes *namesakes = &table->namesakes;
	namesakes->needs = namesakes->needs ?: pd_allocate(table->entries.count, 1, err);
	namesakes->plain_hashes =
		namesakes->plain_hashes ?: pd_allocate(table->entries.count, sizeof(uint64_t), err);
	if (!namesakes->needs || !namesakes->plain_hashes ||
	    !pd_reserve(&namesakes->hashes, table->entries.count, err))
		return false;
	namesakes->hashes.count = 0;
	pd_each(entry, &table->entries)
		namesakes->hashes.items[namesakes->hashes.count++] =
			pd_mangled_hash(pd_table_name(table, entry)) + scope_of(table, entry);
	return pd_chain_namesakes(namesakes, err);
}

static uint64_t hash_demangled(const struct pd_table *table, size_t index,
			       enum pd_demangle_style detail)
{
	char room[PD_MAX_SYMBOL_NAME];
	const struct pd_table_entry *entry = &table->entries.items[index];
	return pd_hash(
		pd_demangle(pd_table_name(table, entry), PD_MAX(detail, table->detail), room),
		scope_of(table, entry));
}

static uint64_t plain_hash_of(struct pd_table *table, size_t index)
{
	uint64_t *hash = &table->namesakes.plain_hashes[index];
	*hash = *hash ?: hash_demangled(table, index, PD_NAME_ONLY);
	return *hash;
}

static uint64_t hash_string(const char *text)
{
	return pd_hash(
		(struct pd_bytes){ (const uint8_t *)text, strnlen(text, PD_MAX_SYMBOL_NAME) }, 0);
}

static void describe(const struct pd_table *table, struct member *member)
{
	const struct pd_table_entry *entry = &table->entries.items[member->index];
	const char *name = pd_table_name(table, entry);
	member->signature = hash_demangled(table, member->index, PD_SIGNATURE);
	member->source = entry->source ? hash_string(pd_table_source(table, entry)) : 0;
	member->start = entry->start;
	if (entry->is_plt)
		member->variant = entry->start;
	else if (pd_is_cxx_name(name))
		member->variant = hash_string(name);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	int order = PD_ORDER(a->name, b->name) ?: PD_ORDER(a->signature, b->signature);
	order = order ?: PD_ORDER(a->source, b->source);
	return order ?: PD_ORDER(a->variant, b->variant);
}

static int compare_variants(const void *left, const void *right)
{
	return PD_ORDER(((const struct member *)left)->variant,
			((const struct member *)right)->variant);
}

/** How many members from the first on have its value in a field. */
#define run_size(members, count, field)                                                            \
	({                                                                                         \
		size_t size_ = 1;                                                                  \
		while (size_ < (count) && (members)[size_].field == (members)->field)              \
			size_++;                                                                   \
		size_;                                                                             \
	})

/** They are sorted by variant. */
static bool repeats_variant(const struct member *members, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (members[i].variant == members[i - 1].variant &&
		    members[i].start != members[i - 1].start)
			return true;
	}
	return false;
}

static void add_need(uint8_t *needs, const struct member *members, size_t count, unsigned need)
{
	for (size_t i = 0; i < count; i++)
		needs[members[i].index] |= need;
}

/** They have one signature. A global function has no source, and keeps its name if it can. */
static void decide_by_source(uint8_t *needs, struct member *members, size_t count)
{
	size_t sources = 0;
	for (size_t at = 0, size; at < count; at += size) {
		size = run_size(members + at, count - at, source);
		sources += members[at].source != 0;
		if (repeats_variant(members + at, size))
			add_need(needs, members + at, size, PD_NEEDS_ADDRESS);
	}
	qsort(members, count, sizeof(*members), compare_variants);
	if (sources < 2 && !repeats_variant(members, count))
		return;
	for (size_t i = 0; i < count; i++) {
		if (members[i].source && !(needs[members[i].index] & PD_NEEDS_ADDRESS))
			needs[members[i].index] |= PD_NEEDS_SOURCE;
	}
}

/** They have one name. */
static void decide(struct pd_table *table, struct member *members, size_t count)
{
	for (size_t i = 0; i < count; i++)
		describe(table, &members[i]);
	qsort(members, count, sizeof(*members), compare_members);
	if (members[0].signature != members[count - 1].signature)
		add_need(table->namesakes.needs, members, count, PD_NEEDS_SIGNATURE);
	for (size_t at = 0, size; at < count; at += size) {
		size = run_size(members + at, count - at, signature);
		decide_by_source(table->namesakes.needs, members + at, size);
	}
}

static bool decide_group(struct pd_table *table, uint64_t hash, struct pd_error *err)
{
	struct pd_namesakes *namesakes = &table->namesakes;
	PD_AUTO_FREE member_list members = { 0 };
	for (uint32_t link = 0; (link = next_with(namesakes, hash, link));) {
		struct member member = { plain_hash_of(table, link - 1), .index = link - 1 };
		if (!pd_push(&members, member, err))
			return false;
	}
	pd_sort(&members, compare_members);
	add_need(namesakes->needs, members.items, members.count, IS_DECIDED | PD_NEEDS_VERSION);
	for (size_t at = 0, size; at < members.count; at += size) {
		size = run_size(members.items + at, members.count - at, name);
		if (size > 1)
			decide(table, members.items + at, size);
	}
	return true;
}

unsigned pd_needs_of(struct pd_table *table, size_t index, struct pd_error *err)
{
	const struct pd_table_entry *entry = &table->entries.items[index];
	struct pd_namesakes *namesakes = &table->namesakes;
	if (table->whole && !entry->in_module)
		return is_shared(&table->whole->names, hash_string(pd_table_name(table, entry)))
			       ? PD_NEEDS_ADDRESS
			       : 0;
	if (!namesakes->first && !hash_entries(table, err))
		return 0;
	uint64_t hash = namesakes->hashes.items[index];
	if (!namesakes->needs[index] && is_shared(namesakes, hash))
		decide_group(table, hash, err);
	return namesakes->needs[index] & ~IS_DECIDED;
}

static bool finds_overload(struct pd_table *table, const char *mangled)
{
	uint64_t hash = pd_mangled_hash(mangled);
	uint32_t link = next_with(&table->namesakes, hash, 0);
	if (!link)
		return false;
	char room[PD_MAX_SYMBOL_NAME];
	uint64_t name = pd_hash(pd_demangle(mangled, PD_NAME_ONLY, room), 0);
	uint64_t signature = pd_hash(pd_demangle(mangled, PD_SIGNATURE, room), 0);
	for (; link; link = next_with(&table->namesakes, hash, link)) {
		if (plain_hash_of(table, link - 1) == name &&
		    hash_demangled(table, link - 1, PD_SIGNATURE) != signature)
			return true;
	}
	return false;
}

bool pd_has_overload_of(struct pd_table *table, const char *mangled, struct pd_error *err)
{
	if (!table->entries.count || !pd_is_cxx_name(mangled))
		return false;
	pthread_mutex_lock(&table->mutex);
	bool has = (table->namesakes.first || hash_entries(table, err)) &&
		   finds_overload(table, mangled);
	pthread_mutex_unlock(&table->mutex);
	return has;
}

void pd_namesakes_deinit(struct pd_namesakes *namesakes)
{
	free(namesakes->hashes.items);
	free(namesakes->first);
	free(namesakes->needs);
	free(namesakes->plain_hashes);
	*namesakes = (struct pd_namesakes){ 0 };
}
