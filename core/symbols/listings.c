#include "symbols/listings.h"

struct line {
	char *next;
	char *end; /* Where its line end was, and a NUL now is. */
};

/** The caller keeps `offset`, which starts at 0. */
static bool next_line(struct pd_table *table, size_t *offset, struct line *line)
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

/** Reads a hex number and the spaces after it. strtoull() would take most of the parsing time. */
static bool read_hex(struct line *line, uint64_t *number)
{
	/* Each digit's value + 1. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	char *at = line->next;
	if (at[0] == '0' && at[1] == 'x')
		at += 2;
	const char *first = at;
	uint64_t value = 0;
	for (unsigned digit; (digit = digits[(uint8_t)*at]); at++)
		value = value << 4 | (digit - 1);
	if (at == first || at - first > 16 || *at != ' ')
		return false;
	while (*at == ' ')
		at++;
	line->next = at;
	*number = value;
	return true;
}

static uint32_t place_of(const struct pd_table *table, const char *name)
{
	return (uint32_t)(name - (const char *)table->strings.items);
}

/** Keeps code, weak symbols and writable data, as perf does. */
static bool read_binding(char type, struct pd_table_entry *entry)
{
	switch (type) {
	case 'T':
	case 'D':
	case 'B':
		entry->binding = PD_BINDING_GLOBAL;
		return true;
	case 't':
	case 'd':
	case 'b':
	case 'w':
		entry->binding = PD_BINDING_LOCAL;
		return true;
	default:
		entry->binding = PD_BINDING_WEAK;
		return type == 'W';
	}
}

static bool read_kallsyms_line(struct pd_table *table, struct line line,
			       struct pd_table_entry *entry)
{
	/* A reader without permission gets 0 for every address. */
	if (!read_hex(&line, &entry->start) || !entry->start || line.end - line.next < 3 ||
	    line.next[1] != ' ')
		return false;
	char *name = line.next + 2;
	char *tab = line.end[-1] == ']' ? strchr(name, '\t') : NULL;
	if (tab)
		*tab = '\0';
	else
		pd_table_note_landmark(table, name, entry->start);
	entry->name = place_of(table, name);
	entry->in_module = tab;
	return name[0] && name[0] != '$' && read_binding(line.next[0], entry);
}

bool pd_parse_kallsyms(struct pd_table *table, struct pd_names *modules, struct pd_error *err)
{
	enum {
		USUAL_LINE_SIZE = 32
	};
	if (!pd_reserve(&table->entries, table->strings.count / USUAL_LINE_SIZE, err))
		return false;
	struct line line;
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
	table->last_name_wins = true;
	struct line line;
	for (size_t offset = 0; next_line(table, &offset, &line);) {
		struct pd_table_entry entry = { 0 };
		if (!read_hex(&line, &entry.start) || !read_hex(&line, &entry.size) || !*line.next)
			continue;
		entry.name = place_of(table, line.next);
		if (!pd_push(&table->entries, entry, err))
			return false;
	}
	return pd_table_seal(table, err);
}
