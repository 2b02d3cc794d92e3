#include "symbols/debug/function_name.h"

#include <dwarf.h>

#include "base/search.h"
#include "symbols/demangle.h"

enum {
	MAX_REFERENCES = 8, /* From a function to its first declaration. */
	MAX_QUALIFIERS = 16,
};

uint32_t pd_die_number(Dwarf_Die *die, unsigned name, uint32_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	bool is_known = dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0;
	return is_known && value <= UINT32_MAX ? (uint32_t)value : otherwise;
}

bool pd_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

static struct pd_bytes text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute)) ?: "";
	return (struct pd_bytes){ (const uint8_t *)text, strnlen(text, PD_MAX_SYMBOL_NAME) };
}

/** The DIE around a thing's first declaration, if that is known. */
static bool find_parent(const pd_declarations *declarations, Dwarf_Die die, Dwarf_Die *parent)
{
	for (int i = 0; i < MAX_REFERENCES; i++) {
		Dwarf_Die earlier;
		if (!pd_die_follow(&die, DW_AT_abstract_origin, &earlier) &&
		    !pd_die_follow(&die, DW_AT_specification, &earlier))
			break;
		die = earlier;
	}
	const struct pd_declaration *items = declarations->items;
	size_t at = pd_partition_point(i, declarations->count,
				       (uintptr_t)items[i].die.addr < (uintptr_t)die.addr);
	if (at == declarations->count || items[at].die.addr != die.addr ||
	    items[at].parent == PD_NO_PARENT)
		return false;
	*parent = items[items[at].parent].die;
	return true;
}

static void write_qualifier(struct pd_out *out, Dwarf_Die *qualifier, Dwarf_Die *member)
{
	struct pd_bytes name = text_of(qualifier, DW_AT_name);
	if (name.size) {
		pd_out_write(out, name.data, name.size);
	} else if (dwarf_tag(qualifier) == DW_TAG_namespace) {
		pd_out_string(out, "(anonymous namespace)");
	} else if (pd_starts_with(text_of(member, DW_AT_name), "operator()")) {
		/* Only the mangled name has a lambda's number. Its line tells it apart as well. */
		uint32_t line = pd_die_number(member, DW_AT_decl_line, 0);
		line = pd_die_number(qualifier, DW_AT_decl_line, line);
		pd_out_string(out, "{lambda");
		if (line)
			pd_out_printf(out, " at line %" PRIu32, line);
		pd_out_char(out, '}');
	} else {
		pd_out_string(out, "{unnamed type}");
	}
	pd_out_string(out, "::");
}

void pd_write_function_name(struct pd_out *out, Dwarf_Die *function,
			    const pd_declarations *declarations)
{
	struct pd_bytes name = text_of(function, DW_AT_linkage_name);
	if (!name.size)
		name = text_of(function, DW_AT_MIPS_linkage_name);
	/* In C, it is an alias for the assembler. gcc gives none to what only one unit can see. */
	if (!pd_starts_with(name, "_Z") && !pd_starts_with(name, "_R")) {
		name = text_of(function, DW_AT_name);
		Dwarf_Die path[1 + MAX_QUALIFIERS] = { *function };
		size_t count = 0;
		while (name.size && count < MAX_QUALIFIERS &&
		       find_parent(declarations, path[count], &path[count + 1]))
			count++;
		for (; count; count--)
			write_qualifier(out, &path[count], &path[count - 1]);
	}
	pd_out_write(out, name.data, name.size);
}
