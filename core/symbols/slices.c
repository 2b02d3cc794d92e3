#include "symbols/slices.h"

#include <stdatomic.h>

#include "base/search.h"
#include "symbols/listings.h"

enum {
	WINDOW_SIZE = 128 << 10,
	SLICE_SIZE = 8 << 10,
	DIGITS = 16,
	TYPE_AT = DIGITS + 1,
	NAME_AT = TYPE_AT + 2,
};

struct cutting {
	struct pd_slices *slices;
	struct pd_table *rest;
	uint64_t offset;    /* Of the next line. */
	uint64_t digits[2]; /* Of the last line's address. They compare as the number does. */
	struct pd_kallsyms_slice open; /* The slice that has no end yet; at last, the rest. */
};

/** Ends the open slice at a line whose address is new, if that names a function. */
static bool cut(struct cutting *cutting, const char *line, size_t size, struct pd_error *err)
{
	char *end;
	uint64_t address = strtoull(line, &end, 16);
	if (end != line + DIGITS || (line[TYPE_AT] | ' ') != 't' || line[NAME_AT] == '$')
		return true;
	cutting->open.text.size = cutting->offset + size - cutting->open.text.offset;
	if (!pd_push(&cutting->slices->list, cutting->open, err))
		return false;
	cutting->open = (struct pd_kallsyms_slice){ address, { cutting->offset } };
	return true;
}

/** False for a line that cannot be in a slice, and on failure. A NUL stands for its line end. */
PD_INLINE bool take_line(struct cutting *cutting, const char *line, size_t size,
			 struct pd_error *err)
{
	if (size <= NAME_AT || line[DIGITS] != ' ' || line[TYPE_AT + 1] != ' ' ||
	    line[size - 1] == ']' || line[size - 1] == '\r')
		return false;
	uint64_t high = pd_load((const uint8_t *)line, 8, true);
	uint64_t low = pd_load((const uint8_t *)line + 8, 8, true);
	uint64_t *last = cutting->digits;
	if (high < last[0] || (high == last[0] && low < last[1]))
		return false;
	bool is_due = cutting->offset - cutting->open.text.offset >= SLICE_SIZE;
	if (is_due && (high != last[0] || low != last[1]) && !cut(cutting, line, size, err))
		return false;
	struct pd_bytes name = { (const uint8_t *)line + NAME_AT, size - NAME_AT };
	bool is_code = (line[TYPE_AT] | ' ') == 't' || (line[TYPE_AT] | ' ') == 'w';
	if (is_code && !pd_push(&cutting->slices->whole.names.hashes, pd_hash(name, 0), err))
		return false;
	if (pd_is_landmark(line + NAME_AT))
		pd_table_note_landmark(cutting->rest, line + NAME_AT, strtoull(line, NULL, 16));
	last[0] = high;
	last[1] = low;
	cutting->offset += size + 1;
	return true;
}

/** True if there may be more to cut after the window's whole lines. */
static bool cut_window(struct cutting *cutting, const pd_buffer *window, struct pd_error *err)
{
	char *line = (char *)window->items;
	char *end = line + window->count;
	for (char *next; (next = memchr(line, '\n', (size_t)(end - line))); line = next + 1) {
		*next = '\0';
		if (!take_line(cutting, line, (size_t)(next - line), err))
			return false;
	}
	return line != (char *)window->items;
}

static bool parse(const struct pd_source *source, struct pd_extent text, struct pd_table *table,
		  struct pd_names *modules, struct pd_error *err)
{
	return pd_source_load(source, text, &table->strings, err) &&
	       pd_parse_kallsyms(table, modules, err);
}

static bool parse_from(const struct pd_source *source, uint64_t offset, struct pd_table *table,
		       struct pd_names *modules, struct pd_error *err)
{
	return parse(source, (struct pd_extent){ offset, source->size - offset }, table, modules,
		     err);
}

/** Modules may lie below the kernel, as on arm64. Nothing else of the rest may be out of order. */
static bool lies_outside(const struct pd_table *rest, const struct pd_slices *slices,
			 uint64_t first_address)
{
	pd_each(entry, &rest->entries) {
		if (entry->start < slices->end_address &&
		    (!entry->in_module || entry->start >= first_address))
			return false;
	}
	return true;
}

static struct pd_table *table_of(struct pd_slices *slices, struct pd_kallsyms_slice *slice,
				 struct pd_error *err)
{
	struct pd_table *table = slice->table;
	if (table || !(table = pd_allocate(1, sizeof(*table), err)))
		return table;
	table->whole = &slices->whole;
	struct pd_names modules = { 0 };
	struct pd_table *rival = NULL;
	bool ok = parse(&slices->source, slice->text, table, &modules, err);
	pd_names_deinit(&modules);
	if (ok && atomic_compare_exchange_strong(&slice->table, &rival, table))
		return table;
	pd_table_deinit(table);
	free(table);
	return rival;
}

static void drop_slices(struct pd_slices *slices)
{
	pd_each(slice, &slices->list) {
		if (slice->table)
			pd_table_deinit(slice->table);
		free(slice->table);
	}
	slices->list.count = 0;
}

bool pd_cut_kallsyms(struct pd_slices *slices, struct pd_source source, struct pd_table *rest,
		     struct pd_names *modules, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct cutting cutting = { slices, rest };
	slices->source = source;
	slices->is_open = true;
	pd_buffer window = { 0 };
	for (bool more = true; more;) {
		struct pd_extent next = { cutting.offset,
					  PD_MIN(source.size - cutting.offset, WINDOW_SIZE) };
		more = pd_keep_going(job) && pd_source_load(&source, next, &window, err) &&
		       cut_window(&cutting, &window, err);
	}
	free(window.items);
	slices->end_address = cutting.open.first_address;
	if (pd_failed(err) || !parse_from(&source, cutting.open.text.offset, rest, modules, err))
		return false;
	if (!slices->list.count)
		return true;
	const struct pd_table *first = table_of(slices, slices->list.items, err);
	if (!first)
		return false;
	slices->list.items->first_address = first->entries.count ? first->entries.items->start : 0;
	if (lies_outside(rest, slices, slices->list.items->first_address)) {
		rest->whole = &slices->whole;
		slices->whole.text = rest->text;
		return pd_chain_namesakes(&slices->whole.names, err);
	}
	drop_slices(slices);
	pd_table_deinit(rest);
	return parse_from(&source, 0, rest, modules, err);
}

struct pd_table *pd_slice_at(struct pd_slices *slices, struct pd_table *rest, uint64_t address,
			     struct pd_error *err)
{
	struct pd_kallsyms_slice *slice = slices->list.items;
	if (!slices->list.count || address < slice->first_address || address >= slices->end_address)
		return rest;
	return table_of(slices, pd_last_at_most(&slices->list, first_address, address), err);
}

void pd_slices_deinit(struct pd_slices *slices)
{
	drop_slices(slices);
	free(slices->list.items);
	pd_namesakes_deinit(&slices->whole.names);
	if (slices->is_open)
		pd_source_deinit(&slices->source);
}
