/*
 * One thread's use of libdw, whose handles are not thread-safe. They last only while a unit is
 * read, and whatever they are about to touch is loaded first.
 */
#pragma once

#include "base/map.h"
#include "symbols/debug/sections.h"

struct pd_dwarf_reader {
	struct pd_debug_sections *own;
	struct pd_debug_sections *shared; /* The dwz file's, or NULL. */
	struct pd_error *problem;
	struct pd_job *job;

	/* The rest is reader.c's own. */
	PD_MAP(Dwarf *) handles; /* By the address of their first unit. */
	Dwarf *shared_strings;
};

/** Calls `read`, then closes all that it has opened. Returns whether the job is still sound. */
bool pd_read_dwarf(struct pd_dwarf_reader *reader,
		   void (*read)(struct pd_dwarf_reader *reader, void *context), void *context);

/** Blames the last failure of libdw on this thread, as damage. Returns false. */
bool pd_fail_dwarf(struct pd_dwarf_reader *reader, const char *what);

/** Whether a unit's first DIE can be read. If not, libdw would find nothing in it, and no error. */
bool pd_check_unit(struct pd_dwarf_reader *reader, Dwarf_Die *unit);

/** Loads the unit whose header is at an offset, and gives its first DIE. */
bool pd_open_unit(struct pd_dwarf_reader *reader, uint64_t offset, Dwarf_Die *unit);

/** A handle on all units up to any damage, of which only the first DIEs may be read. Or NULL. */
Dwarf *pd_open_all_units(struct pd_dwarf_reader *reader);

/** For a handle that libdw has opened by itself. */
void pd_guard_dwarf(Dwarf *dwarf);

/** An attribute's value, or `otherwise`. */
uint32_t pd_die_number(Dwarf_Die *die, unsigned name, uint32_t otherwise);

/** An attribute's text, cut to `limit` bytes; empty if there is none. */
struct pd_bytes pd_die_text(struct pd_dwarf_reader *reader, Dwarf_Die *die, unsigned name,
			    size_t limit);

/** The DIE that an attribute refers to, in any unit, if it has one that can be read. */
bool pd_die_follow(struct pd_dwarf_reader *reader, Dwarf_Die *die, unsigned name,
		   Dwarf_Die *target);
