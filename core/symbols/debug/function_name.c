#include "symbols/debug/function_name.h"

#include <dwarf.h>

#include "base/search.h"
#include "symbols/demangle.h"

enum {
	MAX_REFERENCES = 8, /* From a function to its first declaration. */
	MAX_QUALIFIERS = 16,
};

/** What a DIE says, together with those that it completes. */
struct entity {
	Dwarf_Die first; /* Its first declaration. */
	struct pd_bytes name;
	struct pd_bytes linkage_name;
};

static void inherit(struct pd_dwarf_reader *reader, Dwarf_Die *die, unsigned name,
		    struct pd_bytes *text)
{
	if (!text->size)
		*text = pd_die_text(reader, die, name, PD_MAX_SYMBOL_NAME);
}

static bool is_mangled(struct pd_bytes name)
{
	return pd_starts_with(name, "_Z") || pd_starts_with(name, "_R");
}

/** With `mangled_will_do`, the rest is left unread once there is such a name. */
static struct entity read_entity(struct pd_dwarf_reader *reader, Dwarf_Die die,
				 bool mangled_will_do)
{
	struct entity entity = { 0 };
	for (int i = 0; i < MAX_REFERENCES; i++) {
		entity.first = die;
		inherit(reader, &entity.first, DW_AT_linkage_name, &entity.linkage_name);
		inherit(reader, &entity.first, DW_AT_MIPS_linkage_name, &entity.linkage_name);
		if (mangled_will_do && is_mangled(entity.linkage_name))
			break;
		inherit(reader, &entity.first, DW_AT_name, &entity.name);
		if (!pd_die_follow(reader, &entity.first, DW_AT_abstract_origin, &die) &&
		    !pd_die_follow(reader, &entity.first, DW_AT_specification, &die))
			break;
	}
	return entity;
}

/** NULL at the top level, or in another unit. */
static const Dwarf_Die *parent_of(const pd_declarations *declarations, const Dwarf_Die *die)
{
	const struct pd_declaration *items = declarations->items;
	size_t at = pd_partition_point(i, declarations->count,
				       (uintptr_t)items[i].die.addr < (uintptr_t)die->addr);
	bool has_parent = at < declarations->count && items[at].die.addr == die->addr &&
			  items[at].parent != PD_NO_PARENT;
	return has_parent ? &items[items[at].parent].die : NULL;
}

static void write_qualifier(struct pd_out *out, struct entity *qualifier, struct entity *member)
{
	if (qualifier->name.size) {
		pd_out_write(out, qualifier->name.data, qualifier->name.size);
	} else if (dwarf_tag(&qualifier->first) == DW_TAG_namespace) {
		pd_out_string(out, "(anonymous namespace)");
	} else if (pd_starts_with(member->name, "operator()")) {
		/* Only the mangled name has a lambda's number. Its line tells it apart as well. */
		uint32_t line = pd_die_number(&member->first, DW_AT_decl_line, 0);
		line = pd_die_number(&qualifier->first, DW_AT_decl_line, line);
		pd_out_string(out, "{lambda");
		if (line)
			pd_out_printf(out, " at line %" PRIu32, line);
		pd_out_char(out, '}');
	} else {
		pd_out_string(out, "{unnamed type}");
	}
	pd_out_string(out, "::");
}

void pd_write_function_name(struct pd_out *out, struct pd_dwarf_reader *reader, Dwarf_Die *function,
			    const pd_declarations *declarations)
{
	struct entity path[1 + MAX_QUALIFIERS];
	path[0] = read_entity(reader, *function, true);
	/* In C, it is an alias for the assembler. gcc gives none to what only one unit can see. */
	if (is_mangled(path[0].linkage_name)) {
		pd_out_write(out, path[0].linkage_name.data, path[0].linkage_name.size);
		return;
	}
	size_t count = 0;
	for (const Dwarf_Die *parent; path[0].name.size && count < MAX_QUALIFIERS &&
				      (parent = parent_of(declarations, &path[count].first));)
		path[++count] = read_entity(reader, *parent, false);
	for (; count; count--)
		write_qualifier(out, &path[count], &path[count - 1]);
	pd_out_write(out, path[0].name.data, path[0].name.size);
}
