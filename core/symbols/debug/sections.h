/*
 * The DWARF sections that name inlined functions and lines, copied into an ELF file in memory.
 *
 * Given the real file, libdw would read and inflate every section, also the location lists that we
 * never use, once for each thread. Any number of its handles share this copy, which needs no
 * descriptor and cannot change. The copy also has zstd sections expanded and a module's addresses
 * relocated, and has no link that libdw would follow to another file.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/pool.h"
#include "symbols/elf_file.h"

/** Starts zeroed. */
struct pd_debug_sections {
	uint8_t *image;
	size_t size;
};

bool pd_elf_has_dwarf(const struct pd_elf *file);

/** False if the job has failed, or if the file is damaged and `problem` says how. */
bool pd_debug_sections_load(struct pd_debug_sections *sections, const struct pd_elf *file,
			    struct pd_pool *pool, struct pd_error *problem, struct pd_job *job);
void pd_debug_sections_deinit(struct pd_debug_sections *sections);

/** A handle for one thread at a time, or NULL. */
Dwarf *pd_dwarf_open(const struct pd_debug_sections *sections);
void pd_dwarf_close(Dwarf *dwarf);
