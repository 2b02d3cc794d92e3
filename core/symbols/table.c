#include "symbols/table.h"

#include "base/cleanup.h"
#include "base/out.h"
#include "base/search.h"

enum {
	PAGE_SIZE = 4096,
	/* How many entries before the nearest one may still enclose an address. */
	MAX_NESTING = 16,
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
};

bool pd_table_add(struct pd_table *table, uint64_t start, uint64_t size, struct pd_bytes name,
		  struct pd_error *err)
{
	if (table->strings.count > PD_MAX_TABLE_STRINGS)
		return pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "a symbol table is too large");
	struct pd_table_entry entry = { start, size, (uint32_t)table->strings.count };
	return pd_append(&table->strings, name.data, PD_MIN(name.size, PD_MAX_SYMBOL_NAME), err) &&
	       pd_append(&table->strings, "", 1, err) && pd_push(&table->entries, entry, err);
}

static void sort_by_digit(const struct pd_table_entry *from, struct pd_table_entry *to,
			  size_t count, unsigned shift)
{
	size_t next[DIGITS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/** A radix sort, which is stable: the order of aliases decides among them. */
static bool sort(struct pd_table *table, struct pd_error *err)
{
	struct pd_table_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= entries[i].start ^ entries[0].start;
		sorted &= entries[i - 1].start <= entries[i].start;
	}
	if (sorted)
		return true;
	struct pd_table_entry *spare = pd_allocate(count, sizeof(*spare), err);
	if (!spare)
		return false;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying >> shift) % DIGITS == 0)
			continue;
		struct pd_table_entry *result = spare;
		sort_by_digit(entries, result, count, shift);
		spare = entries;
		entries = result;
	}
	free(spare);
	table->entries.items = entries;
	table->entries.capacity = count;
	return true;
}

/** Greater for a name with fewer leading underscores, and then for a longer one. */
static size_t name_rank(const char *mangled)
{
	char room[PD_MAX_SYMBOL_NAME];
	struct pd_bytes name = pd_demangle(mangled, PD_NAME_ONLY, room);
	size_t underscores = 0;
	while (underscores < name.size && name.data[underscores] == '_')
		underscores++;
	return (PD_MAX_SYMBOL_NAME - underscores) * (PD_MAX_SYMBOL_NAME + 1) + name.size;
}

/** Old kernels have SyS_read beside sys_read. */
static bool is_syscall_alias(const char *name)
{
	return strncmp(name, "SyS", 3) == 0 || strncmp(name, "compat_SyS", 10) == 0;
}

/** Most aliases in C++ are two kinds of one constructor or destructor: C1 and C2, or D1 and D2. */
static bool demangle_alike(const char *a, const char *b)
{
	size_t at = 0;
	while (at < PD_MAX_SYMBOL_NAME && a[at] && a[at] == b[at])
		at++;
	if (a[at] == b[at])
		return true;
	return at > 2 && a[1] == 'Z' && strchr("CD", a[at - 1]) && PD_MIN(a[at], b[at]) == '1' &&
	       PD_MAX(a[at], b[at]) == '2' &&
	       strncmp(a + at + 1, b + at + 1, PD_MAX_SYMBOL_NAME) == 0;
}

/** Whether perf would print the later of two names for one address. */
static bool is_better_alias(const struct pd_table *table, const struct pd_table_entry *later,
			    const struct pd_table_entry *earlier)
{
	if (!later->size != !earlier->size)
		return later->size;
	if (later->binding != earlier->binding)
		return later->binding > earlier->binding;
	const char *later_name = pd_table_name(table, later);
	const char *earlier_name = pd_table_name(table, earlier);
	if (demangle_alike(later_name, earlier_name))
		return false;
	int order = PD_ORDER(name_rank(later_name), name_rank(earlier_name));
	return order ? order > 0 : is_syscall_alias(earlier_name);
}

static void merge_alias(const struct pd_table *table, struct pd_table_entry *kept,
			const struct pd_table_entry *later)
{
	struct pd_table_entry sized = later->is_sizeless ? *kept : *later;
	if (is_better_alias(table, later, kept))
		*kept = *later;
	if (kept->is_sizeless && !sized.is_sizeless) {
		kept->size = sized.size;
		kept->is_sizeless = false;
	}
}

bool pd_table_settle(struct pd_table *table, struct pd_error *err)
{
	if (!sort(table, err))
		return false;
	struct pd_table_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		struct pd_table_entry entry = entries[i];
		/* The gap between the kernel and its modules belongs to neither. */
		bool is_last = i + 1 == count || entries[i + 1].in_module != entry.in_module;
		entry.is_sizeless |= !entry.size;
		if (!entry.size && is_last)
			entry.size = PAGE_SIZE + -entry.start % PAGE_SIZE;
		else if (!entry.size)
			entry.size = entries[i + 1].start - entry.start;
		if (!kept || entries[kept - 1].start != entry.start)
			entries[kept++] = entry;
		else
			merge_alias(table, &entries[kept - 1], &entry);
	}
	table->entries.count = kept;
	return true;
}

bool pd_table_seal(struct pd_table *table, struct pd_error *err)
{
	return sort(table, err) && pd_table_seal_unsorted(table, err);
}

bool pd_table_seal_unsorted(struct pd_table *table, struct pd_error *err)
{
	if (!table->entries.count)
		return true;
	table->symbols = pd_allocate(table->entries.count, sizeof(*table->symbols), err);
	if (table->symbols)
		pthread_mutex_init(&table->mutex, NULL);
	return table->symbols;
}

const struct pd_table_entry *pd_table_find(const struct pd_table *table, uint64_t address)
{
	const struct pd_table_entry *entries = table->entries.items;
	size_t end = pd_partition_point(i, table->entries.count, entries[i].start <= address);
	for (size_t back = 1; back <= PD_MIN(end, MAX_NESTING); back++) {
		const struct pd_table_entry *entry = &entries[end - back];
		if (address == entry->start || address - entry->start < entry->size)
			return entry;
	}
	return NULL;
}

static void put_name(struct pd_out *out, const struct pd_table *table,
		     const struct pd_table_entry *entry, unsigned needs)
{
	const char *stored = pd_table_name(table, entry);
	if (table->kind == PD_TABLE_MADE_UP) {
		pd_out_printf(out, "[%s+0x%" PRIx64 "]", stored, entry->start);
		return;
	}
	char room[PD_MAX_SYMBOL_NAME];
	struct pd_bytes name = pd_demangle(
		stored, needs & PD_NEEDS_SIGNATURE ? PD_SIGNATURE : table->detail, room);
	pd_out_write(out, name.data, name.size);
	pd_out_string(out, entry->is_plt ? "@plt" : "");
	/* Counted from _text, a kernel's addresses are the same after each boot. */
	uint64_t text = table->whole ? table->whole->text : table->text;
	if (needs & PD_NEEDS_SOURCE)
		pd_out_printf(out, "@%.255s", pd_table_source(table, entry));
	else if (needs & PD_NEEDS_ADDRESS)
		pd_out_printf(out, "@0x%" PRIx64,
			      entry->start - (entry->in_module || entry->start < text ? 0 : text));
}

static struct pd_bytes keep_name(struct pd_table *table, const struct pd_table_entry *entry,
				 unsigned needs, struct pd_error *err)
{
	PD_CLEANUP(pd_out_deinit) struct pd_out out = { 0 };
	put_name(&out, table, entry, needs);
	struct pd_bytes name = { (const uint8_t *)out.data, out.size };
	if (out.failed)
		pd_fail_memory(err);
	else
		name.data = (const uint8_t *)pd_arena_copy(&table->arena, name, err);
	return name;
}

static const struct pd_symbol *make_symbol(struct pd_table *table, size_t index,
					   struct pd_error *err)
{
	const struct pd_table_entry *entry = &table->entries.items[index];
	unsigned needs = table->kind == PD_TABLE_SYMBOLS ? pd_needs_of(table, index, err) : 0;
	struct pd_bytes plain = keep_name(table, entry, 0, err);
	struct pd_bytes name =
		needs & ~PD_NEEDS_VERSION ? keep_name(table, entry, needs, err) : plain;
	/* Only some of a library's files have versions in their names, and users type none. */
	if (name.data && table->kind == PD_TABLE_SYMBOLS &&
	    (!(needs & PD_NEEDS_VERSION) || strstr((const char *)name.data, "@@")))
		name.size = pd_size_without_version(name);
	struct pd_symbol *symbol = pd_arena_allocate(&table->arena, sizeof(*symbol), err);
	if (!symbol || pd_failed(err))
		return NULL;
	*symbol = (struct pd_symbol){ name, entry->start, entry->size,
				      table->kind == PD_TABLE_MADE_UP, plain };
	return symbol;
}

const struct pd_symbol *pd_table_symbol(struct pd_table *table, const struct pd_table_entry *entry,
					struct pd_error *err)
{
	size_t index = (size_t)(entry - table->entries.items);
	if (!table->symbols[index]) {
		pthread_mutex_lock(&table->mutex);
		if (!table->symbols[index])
			table->symbols[index] = make_symbol(table, index, err);
		pthread_mutex_unlock(&table->mutex);
	}
	return table->symbols[index];
}

void pd_table_deinit(struct pd_table *table)
{
	if (table->symbols)
		pthread_mutex_destroy(&table->mutex);
	free(table->entries.items);
	free(table->strings.items);
	free(table->sources.items);
	free(table->symbols);
	pd_namesakes_deinit(&table->namesakes);
	pd_arena_deinit(&table->arena);
	*table = (struct pd_table){ 0 };
}
