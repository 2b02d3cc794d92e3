/*
 * One DWARF section, in memory that is filled as it is needed. Of a large program only the units
 * that are hit are read, and a compressed section is expanded only as far as the last of them.
 */
#pragma once

#include <stdatomic.h>

#include "base/gate.h"
#include "symbols/elf_file.h"

/** A file that stays open for its sections. */
struct pd_debug_source {
	struct pd_source source;
	struct stat status; /* When it was opened. */
};

/** Starts zeroed, and stays empty if the file has no such section. */
struct pd_debug_section {
	uint8_t *data; /* Zeros where it is not loaded, and one more after the end. */
	size_t size;
	Elf_Scn *original; /* Valid while the ELF file is. */

	/* The rest is section.c's own. */
	const char *name;
	const struct pd_debug_source *file;
	struct pd_extent stored;
	atomic_bool *is_loaded; /* For each page. */
	struct pd_gate gate;
	struct pd_decompressor *decompressor; /* NULL if it is stored as it is. */
	struct pd_error *failure;
};

/** Whether there is a section by a name such as "debug_info", compressed or not. */
bool pd_elf_has_debug_section(const struct pd_elf *elf, const char *name);

/* These return false if the job has failed, or if the file is damaged and `problem` says how. */

/** Loads nothing yet. The name and the file must outlive the section. */
bool pd_debug_section_init(struct pd_debug_section *section, const char *name,
			   const struct pd_elf *elf, const struct pd_debug_source *file,
			   struct pd_error *problem, struct pd_error *err);

/** Loads as much of a stretch as lies within the section. Any number of threads may call it. */
bool pd_debug_section_load(struct pd_debug_section *section, uint64_t offset, uint64_t size,
			   struct pd_error *problem, struct pd_job *job);

/** Likewise, up to the next NUL or for `limit` bytes. */
bool pd_debug_section_load_string(struct pd_debug_section *section, uint64_t offset, size_t limit,
				  struct pd_error *problem, struct pd_job *job);

void pd_debug_section_deinit(struct pd_debug_section *section);
