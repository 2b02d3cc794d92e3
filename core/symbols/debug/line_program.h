/*
 * Runs the program that encodes a line table. libdw would sort all its rows into one list, and so
 * mix those of code that the linker has discarded, which start at address 0, with the real ones.
 */
#pragma once

#include "symbols/debug/lines.h"

/** Fills in the rows and the sequences, as far as damage lets it. The table must be loaded. */
void pd_run_line_program(struct pd_lines *lines, struct pd_dwarf_reader *reader,
			 struct pd_extent table);
