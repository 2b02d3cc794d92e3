/*
 * A table of symbols, whatever its source. One thread fills it and seals it; then any number look
 * addresses up. A name is demangled only when an address hits it.
 */
#pragma once

#include "symbols/binaries.h"
#include "symbols/demangle.h"
#include "symbols/namesakes.h"

/** Their order is perf's preference among aliases. */
enum pd_binding {
	PD_BINDING_WEAK,
	PD_BINDING_LOCAL,
	PD_BINDING_GLOBAL,
};

struct pd_table_entry {
	uint64_t start;
	uint64_t size;
	uint32_t name;		  /* Where it starts in the table's strings. */
	uint32_t binding : 2;	  /* A pd_binding. */
	uint32_t is_plt : 1;	  /* A stub that jumps to the function of that name. */
	uint32_t in_module : 1;	  /* From kallsyms: the string after the name is [module]. */
	uint32_t is_sizeless : 1; /* Its size is only the distance to whatever comes next. */
	uint32_t source : 27;	  /* In the table's sources, from 1; 0 if unknown. */
};

/** What the tables that a kallsyms is cut into know of all of it. */
struct pd_whole_table {
	struct pd_namesakes names; /* With the pd_hash() of each function's. */
	uint64_t text;
};

/** Starts zeroed. */
struct pd_table {
	PD_VECTOR(struct pd_table_entry) entries;
	pd_buffer strings;	     /* Each ends in a NUL. */
	PD_VECTOR(uint32_t) sources; /* Where the names of source files start in the strings. */
	enum pd_demangle_style detail;
	enum {
		PD_TABLE_SYMBOLS,
		PD_TABLE_JIT,	  /* A name that recurs is one function, compiled again. */
		PD_TABLE_MADE_UP, /* Each entry has the name of the binary. */
	} kind;
	const struct pd_whole_table *whole; /* Or NULL. */
	/* A kernel's _text and _stext, or 0. They tell how far it was moved at boot. */
	uint64_t text;
	uint64_t stext;
	/* Once sealed: */
	const struct pd_symbol *_Atomic *symbols; /* By entry; NULL until it is hit. */
	pthread_mutex_t mutex;
	struct pd_arena arena;
	struct pd_namesakes namesakes;
};

/** Keeps every name's place within 32 bits. */
#define PD_MAX_TABLE_STRINGS (UINT32_C(1) << 30)

static inline const char *pd_table_name(const struct pd_table *table,
					const struct pd_table_entry *entry)
{
	return (const char *)table->strings.items + entry->name;
}

static inline const char *pd_table_source(const struct pd_table *table,
					  const struct pd_table_entry *entry)
{
	return (const char *)table->strings.items + table->sources.items[entry->source - 1];
}

/** Adds an entry with a copy of its name. */
bool pd_table_add(struct pd_table *table, uint64_t start, uint64_t size, struct pd_bytes name,
		  struct pd_error *err);

static inline bool pd_is_landmark(const char *name)
{
	return name[0] == '_' && name[1] != '_' &&
	       (strcmp(name, "_text") == 0 || strcmp(name, "_stext") == 0);
}

/** Notes the address if the name is _text or _stext. */
static inline void pd_table_note_landmark(struct pd_table *table, const char *name,
					  uint64_t address)
{
	if (pd_is_landmark(name))
		*(name[1] == 't' ? &table->text : &table->stext) = address;
}

/** Sorts, lets each entry without a size reach to the next, and keeps one of each set of aliases.
 */
bool pd_table_settle(struct pd_table *table, struct pd_error *err);

/** Sorts, and ends the filling. */
bool pd_table_seal(struct pd_table *table, struct pd_error *err);

/** Ends the filling of a table that has an index of its own, and is not for pd_table_find(). */
bool pd_table_seal_unsorted(struct pd_table *table, struct pd_error *err);

/** The entry of a sorted table that holds an address, or NULL. */
const struct pd_table_entry *pd_table_find(const struct pd_table *table, uint64_t address);

/** An entry of a sealed table, as callers see it. NULL when memory runs out. */
const struct pd_symbol *pd_table_symbol(struct pd_table *table, const struct pd_table_entry *entry,
					struct pd_error *err);

/** Leaves it zeroed. */
void pd_table_deinit(struct pd_table *table);
