#include "symbols/listings.h"

#include "base/number.h"

struct listing_line {
	char *next;
	char *end; /* Where its line end was, and a NUL now is. */
};

/** The last line may have no line end for its NUL to replace. */
static bool make_room_for_nul(struct pd_table *table, struct pd_error *err)
{
	return pd_reserve(&table->strings, table->strings.count + 1, err);
}

/** The caller keeps `offset`, which starts at 0. */
static bool next_line(struct pd_table *table, size_t *offset, struct listing_line *line)
{
	if (*offset >= table->strings.count)
		return false;
	char *text = (char *)table->strings.items;
	line->next = text + *offset;
	line->end = memchr(line->next, '\n', table->strings.count - *offset);
	if (!line->end)
		line->end = text + table->strings.count;
	*offset = (size_t)(line->end - text) + 1;
	if (line->end > line->next && line->end[-1] == '\r')
		line->end--;
	*line->end = '\0';
	return true;
}

/** Reads a hex number and the spaces after it. */
static bool read_hex(struct listing_line *line, uint64_t *number)
{
	char *end;
	*number = strtoull(line->next, &end, 16);
	if (end == line->next || *end != ' ')
		return false;
	line->next = end + strspn(end, " ");
	return true;
}

/** Eight lower-case hex digits at once. */
static bool read_eight_digits(const char *at, uint32_t *value)
{
	uint64_t digits = pd_load((const uint8_t *)at, 8, true);
	uint64_t x = (digits & 0x0f0f0f0f0f0f0f0f) + (digits >> 6 & 0x0101010101010101) * 9;
	x = (x | x >> 4) & 0x00ff00ff00ff00ff;
	x = (x | x >> 8) & 0x0000ffff0000ffff;
	*value = (uint32_t)(x | x >> 16);
	return pd_spread_hex(*value) == digits;
}

/** read_hex(), quick for what a 64-bit kernel prints on each of its 100,000 lines. */
static bool read_address(struct listing_line *line, uint64_t *address)
{
	uint32_t high;
	uint32_t low;
	if (line->end - line->next <= 16 || line->next[16] != ' ' ||
	    !read_eight_digits(line->next, &high) || !read_eight_digits(line->next + 8, &low))
		return read_hex(line, address);
	*address = (uint64_t)high << 32 | low;
	line->next += 17;
	return true;
}

static uint32_t place_of(const struct pd_table *table, const char *name)
{
	return (uint32_t)(name - (const char *)table->strings.items);
}

/** Keeps code, weak symbols and writable data, as perf does. */
static bool read_binding(char type, struct pd_table_entry *entry)
{
	static const struct {
		bool kept;
		uint8_t binding;
	} types[256] = {
		['T'] = { true, PD_BINDING_GLOBAL }, ['t'] = { true, PD_BINDING_LOCAL },
		['D'] = { true, PD_BINDING_GLOBAL }, ['d'] = { true, PD_BINDING_LOCAL },
		['B'] = { true, PD_BINDING_GLOBAL }, ['b'] = { true, PD_BINDING_LOCAL },
		['W'] = { true, PD_BINDING_WEAK },   ['w'] = { true, PD_BINDING_LOCAL },
	};
	entry->binding = types[(uint8_t)type].binding;
	return types[(uint8_t)type].kept;
}

static bool read_kallsyms_line(struct pd_table *table, struct listing_line line,
			       struct pd_table_entry *entry)
{
	/* A reader without permission gets 0 for every address. */
	if (!read_address(&line, &entry->start) || !entry->start || line.end - line.next < 3 ||
	    line.next[1] != ' ')
		return false;
	char *name = line.next + 2;
	char *tab = line.end[-1] == ']' ? strchr(name, '\t') : NULL;
	if (tab)
		*tab = '\0';
	else
		pd_table_note_landmark(table, name, entry->start);
	entry->name = place_of(table, name);
	entry->in_module = tab != NULL;
	return name[0] && name[0] != '$' && read_binding(line.next[0], entry);
}

bool pd_parse_kallsyms(struct pd_table *table, struct pd_names *modules, struct pd_error *err)
{
	enum {
		USUAL_LINE_SIZE = 40
	};
	if (!make_room_for_nul(table, err) ||
	    !pd_reserve(&table->entries, table->strings.count / USUAL_LINE_SIZE, err))
		return false;
	pd_prefault(table->entries.items, table->entries.capacity * sizeof(*table->entries.items));
	struct listing_line line;
	for (size_t offset = 0; next_line(table, &offset, &line);) {
		struct pd_table_entry entry = { 0 };
		if (!read_kallsyms_line(table, line, &entry))
			continue;
		if (!pd_push(&table->entries, entry, err))
			return false;
		if (entry.in_module &&
		    pd_names_add(modules, pd_bytes_of(pd_module_of(table, &entry)), err) ==
			    PD_NO_NAME)
			return false;
	}
	return pd_table_settle(table, err) && pd_table_seal(table, err);
}

bool pd_parse_jit_map(struct pd_table *table, struct pd_error *err)
{
	if (!make_room_for_nul(table, err))
		return false;
	struct listing_line line;
	for (size_t offset = 0; next_line(table, &offset, &line);) {
		struct pd_table_entry entry = { 0 };
		if (!read_hex(&line, &entry.start) || !read_hex(&line, &entry.size) || !*line.next)
			continue;
		entry.name = place_of(table, line.next);
		if (!pd_push(&table->entries, entry, err))
			return false;
	}
	return true;
}
