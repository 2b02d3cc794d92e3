/*
 * The DWARF sections of a file that name inlined functions and lines, and libdw's view of them.
 *
 * Given the file itself, libdw would read and inflate every section in full, once for each thread,
 * and index all units before the one that is wanted. So it gets an empty ELF file instead, whose
 * sections point into these. That file also has no link which libdw would follow to another.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "symbols/debug/section.h"

enum pd_debug_section_kind {
	/* These are loaded as they are needed, unless they are small. */
	PD_DEBUG_INFO,
	PD_DEBUG_LINE,
	PD_DEBUG_STR,
	PD_DEBUG_LAST_LAZY = PD_DEBUG_STR,
	PD_DEBUG_ABBREV,
	PD_DEBUG_ADDR,
	PD_DEBUG_ARANGES,
	PD_DEBUG_LINE_STR,
	PD_DEBUG_RANGES,
	PD_DEBUG_RNGLISTS,
	PD_DEBUG_STR_OFFSETS,
	PD_DEBUG_SECTIONS
};

/** Starts zeroed, and must not move. */
struct pd_debug_sections {
	struct pd_debug_section of[PD_DEBUG_SECTIONS];
	bool big_endian;

	/* The rest is sections.c's own. */
	struct pd_empty_elf *empty_elf;
	struct pd_debug_source file;
	bool owns_descriptor;
	struct pd_gate gate;
	PD_VECTOR(uint64_t) unit_ends; /* As far as anyone has looked. */
};

static inline bool pd_elf_has_dwarf(const struct pd_elf *elf)
{
	return pd_elf_has_debug_section(elf, "debug_info");
}

/** Splits off a unit of any section, after its length. That also tells how wide its offsets are. */
struct pd_cursor pd_read_dwarf_unit(struct pd_cursor *cur, size_t *offset_size);

/* Those with a `problem` return false if the job has failed, or if that says what is damaged. */

/** The ELF file may be closed afterwards. */
bool pd_debug_sections_init(struct pd_debug_sections *sections, const struct pd_elf *elf,
			    struct pd_error *problem, struct pd_job *job);

/** Leaves them zeroed. */
void pd_debug_sections_deinit(struct pd_debug_sections *sections);

/* Any number of threads may call the rest. */

/** Loads the unit, or the line table, that starts at an offset. Both begin with their length. */
bool pd_load_unit(struct pd_debug_sections *sections, enum pd_debug_section_kind kind,
		  uint64_t offset, struct pd_extent *unit, struct pd_error *problem,
		  struct pd_job *job);

/**
 * Finds where the unit around an offset starts, or on damage where the sound ones end. Loads the
 * first DIE of each unit on the way.
 */
bool pd_find_unit(struct pd_debug_sections *sections, uint64_t offset, uint64_t *start,
		  struct pd_error *problem, struct pd_job *job);

/** A handle for one thread, whose .debug_info is only this stretch. NULL when memory runs out. */
Dwarf *pd_dwarf_open(const struct pd_debug_sections *sections, struct pd_extent units);
void pd_dwarf_close(Dwarf *dwarf);
