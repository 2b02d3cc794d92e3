#include "symbols/debug/scopes.h"

#include <dwarf.h>
#include <stdatomic.h>

#include "base/cleanup.h"
#include "base/map.h"
#include "symbols/debug/function_name.h"
#include "symbols/demangle.h"

enum {
	DIES_BETWEEN_POLLS = 1 << 14,
	MAX_DEPTH = 1024,
	MAX_SIZE_OF_NAMES = 128 << 20, /* Any number of functions can share one long string. */
};

struct pd_scope_name {
	char *_Atomic readable;
	char stored[];
};

/** What is innermost around a DIE. */
struct surroundings {
	uint32_t scope;
	uint32_t declaration;
};

struct inlined_call {
	uint32_t scope;
	Dwarf_Die function;
};

struct die_walk {
	struct pd_scopes *scopes;
	struct pd_dwarf_reader *reader;
	struct pd_error *err;
	const uint8_t *unit_end;
	bool is_cplusplus;
	PD_VECTOR(struct surroundings) open; /* For each DIE whose children are being read. */
	pd_declarations declarations;
	PD_VECTOR(struct inlined_call) calls;
	size_t size_of_names;
};

static void end_walk(struct die_walk *walk)
{
	free(walk->open.items);
	free(walk->declarations.items);
	free(walk->calls.items);
}

static bool add_function(struct die_walk *walk, Dwarf_Die *die, struct surroundings *within)
{
	struct pd_scopes *scopes = walk->scopes;
	size_t before = scopes->ranges.list.count;
	within->scope = (uint32_t)scopes->list.count;
	pd_ranges_add_die(&scopes->ranges, die, within->scope, walk->reader);
	if (scopes->ranges.list.count > before)
		return pd_push(&scopes->list, (struct pd_scope){ PD_NO_OWNER }, walk->err);
	/* The linker has discarded it, or it only describes what its inlined copies share. */
	within->scope = PD_NO_OWNER;
	return true;
}

static bool add_inlined_call(struct die_walk *walk, Dwarf_Die *die, struct surroundings *within)
{
	struct pd_scopes *scopes = walk->scopes;
	struct pd_scope scope = { within->scope, pd_die_number(die, DW_AT_call_file, UINT32_MAX),
				  pd_die_number(die, DW_AT_call_line, 0) };
	within->scope = (uint32_t)scopes->list.count;
	struct inlined_call call = { within->scope };
	if (!pd_die_follow(walk->reader, die, DW_AT_abstract_origin, &call.function))
		call.function = *die;
	pd_ranges_add_die(&scopes->ranges, die, within->scope, walk->reader);
	return pd_push(&scopes->list, scope, walk->err) && pd_push(&walk->calls, call, walk->err);
}

static bool add_declaration(struct die_walk *walk, Dwarf_Die *die, struct surroundings *within)
{
	if (!walk->is_cplusplus)
		return true;
	struct pd_declaration declaration = { *die, within->declaration };
	within->declaration = (uint32_t)walk->declarations.count;
	return pd_push(&walk->declarations, declaration, walk->err);
}

/** Notes a DIE, and returns whether its children can matter. */
static bool visit(struct die_walk *walk, Dwarf_Die *die, struct surroundings *within)
{
	if (walk->open.count > MAX_DEPTH)
		return pd_fail(walk->reader->problem, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "entries are nested more than %d deep", MAX_DEPTH);
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		return add_declaration(walk, die, within) &&
		       !dwarf_hasattr(die, DW_AT_declaration) && add_function(walk, die, within);
	case DW_TAG_inlined_subroutine:
		return within->scope != PD_NO_OWNER && add_inlined_call(walk, die, within);
	case DW_TAG_namespace:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return add_declaration(walk, die, within);
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_module:
	case DW_TAG_enumeration_type: /* Rust's have methods. */
		return true;
	default:
		return false;
	}
}

/** Moves to the next DIE that is not within this one. False at the unit's end, or on damage. */
static bool move_past(struct die_walk *walk, Dwarf_Die *die)
{
	Dwarf_Die next = { 0 };
	if (dwarf_siblingof(die, &next) < 0)
		return pd_fail_dwarf(walk->reader, "entries");
	/* A zero ends each list of children. Asking for the parent's sibling would reread them. */
	uint8_t *at = next.addr;
	for (; at && at < walk->unit_end && *at == 0; at++) {
		if (--walk->open.count == 0)
			return false;
	}
	*die = (Dwarf_Die){ .addr = at, .cu = die->cu };
	return at && at < walk->unit_end;
}

static void read_dies(struct die_walk *walk, Dwarf_Die *unit)
{
	struct surroundings within = { PD_NO_OWNER, PD_NO_PARENT };
	Dwarf_Die die;
	bool more = dwarf_child(unit, &die) == 0 && pd_push(&walk->open, within, walk->err);
	for (size_t count = 1;
	     more && (count % DIES_BETWEEN_POLLS || pd_keep_going(walk->reader->job)); count++) {
		within = walk->open.items[walk->open.count - 1];
		bool descends = visit(walk, &die, &within) && dwarf_child(&die, &die) == 0;
		more = !pd_failed(walk->err) &&
		       (descends ? pd_push(&walk->open, within, walk->err) : move_past(walk, &die));
	}
}

/** NULL if the job has failed, or the reader has a problem. `text` is only room to work in. */
static struct pd_scope_name *add_name(struct die_walk *walk, Dwarf_Die *function,
				      struct pd_out *text)
{
	struct pd_error *problem = walk->reader->problem;
	if (walk->size_of_names > MAX_SIZE_OF_NAMES) {
		pd_fail(problem, PD_UNSUPPORTED, PD_NO_OFFSET, "its names take more than %d MiB",
			MAX_SIZE_OF_NAMES >> 20);
		return NULL;
	}
	text->size = 0;
	pd_write_function_name(text, walk->reader, function, &walk->declarations);
	walk->size_of_names += text->size;
	if (text->failed)
		pd_fail_memory(walk->err);
	else if (!text->size)
		pd_fail(problem, PD_MALFORMED, PD_NO_OFFSET, "an inlined function has no name");
	if (text->failed || !text->size)
		return NULL;
	struct pd_scope_name *name =
		pd_arena_allocate(&walk->scopes->arena, sizeof(*name) + text->size + 1, walk->err);
	if (!name || !pd_push(&walk->scopes->names, name, walk->err))
		return NULL;
	memcpy(name->stored, text->data, text->size);
	return name;
}

/** This comes last, since a call can precede its function's declaration. */
static bool name_calls(struct die_walk *walk)
{
	PD_MAP(struct pd_scope_name *) by_die = { 0 };
	PD_CLEANUP(pd_out_deinit) struct pd_out text = { 0 };
	pd_each(call, &walk->calls) {
		struct pd_scope_name **name =
			pd_map_add(&by_die, (uintptr_t)call->function.addr, walk->err);
		if (name && !*name)
			*name = add_name(walk, &call->function, &text);
		if (!name || pd_failed(walk->err))
			break;
		walk->scopes->list.items[call->scope].name = *name;
	}
	pd_map_deinit(&by_die);
	return !pd_failed(walk->err);
}

static bool is_cplusplus(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

void pd_scopes_read(struct pd_scopes *scopes, struct pd_dwarf_reader *reader, Dwarf_Die *unit)
{
	PD_CLEANUP(end_walk) struct die_walk walk = { scopes, reader, &reader->job->error };
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
	Dwarf_Off offset = dwarf_dieoffset(unit), end;
	if (dwarf_nextcu(dwarf, offset - dwarf_cuoffset(unit), &end, NULL, NULL, NULL, NULL) != 0) {
		pd_fail_dwarf(reader, "header");
		return;
	}
	walk.unit_end = (const uint8_t *)unit->addr + (end - offset);
	walk.is_cplusplus = is_cplusplus(dwarf_srclang(unit));
	read_dies(&walk, unit);
	if (!pd_failed(walk.err) && name_calls(&walk))
		pd_ranges_seal(&scopes->ranges, walk.err);
}

void pd_scopes_deinit(struct pd_scopes *scopes)
{
	pd_each(name, &scopes->names)
		free((*name)->readable);
	free(scopes->names.items);
	free(scopes->list.items);
	pd_ranges_deinit(&scopes->ranges);
	pd_arena_deinit(&scopes->arena);
	*scopes = (struct pd_scopes){ 0 };
}

const char *pd_scope_name_text(struct pd_scope_name *name, struct pd_table *symbols,
			       struct pd_error *err)
{
	char *known = name->readable;
	if (known)
		return known;
	char room[PD_MAX_SYMBOL_NAME];
	bool is_overloaded = pd_has_overload_of(symbols, name->stored, err);
	if (pd_failed(err))
		return NULL;
	struct pd_bytes text =
		pd_demangle(name->stored, is_overloaded ? PD_SIGNATURE : PD_NAME_ONLY, room);
	char *copy = strndup((const char *)text.data, text.size);
	if (!copy)
		pd_fail_memory(err);
	else if (!atomic_compare_exchange_strong(&name->readable, &known, copy))
		free(copy);
	return name->readable;
}
