/* The line table of one compilation unit. */
#pragma once

#include "base/arena.h"
#include "symbols/debug/ranges.h"

struct pd_line {
	uint64_t address; /* It lasts up to the next one's. */
	uint32_t file;
	uint32_t line; /* 0 for code that the compiler ascribes to no line. */
};

/** Starts zeroed, apart from ranges.code. A sequence is the rows of one stretch of code. */
struct pd_lines {
	PD_VECTOR(struct pd_line) rows;
	PD_VECTOR(size_t) sequence_ends; /* In the rows. */
	struct pd_ranges ranges;	 /* Their owners are sequences. */
	PD_VECTOR(const char *) files;
	struct pd_arena arena;
};

/** Reads the table, or what damage leaves of it. Keeps nothing of libdw's. */
void pd_lines_read(struct pd_lines *lines, struct pd_dwarf_reader *reader, Dwarf_Die *unit);

/** Leaves it empty. */
void pd_lines_deinit(struct pd_lines *lines);

/** Its line is 0 if there is none. */
struct pd_line pd_line_at(const struct pd_lines *lines, uint64_t address);

/** A file's path, or NULL. */
static inline const char *pd_source_file(const struct pd_lines *lines, uint32_t number)
{
	return number < lines->files.count ? lines->files.items[number] : NULL;
}
