/*
 * An ELF file while it is being read. libelf reads it with pread, so a file that shrinks gives
 * errors rather than SIGBUS. A damaged file is no failure: it has less in it, and says why.
 */
#pragma once

#include <gelf.h>

#include "symbols/build_id.h"
#include "symbols/paths.h"
#include "symbols/table.h"

/** Starts zeroed. It is open while `elf` is set. */
struct pd_elf {
	Elf *elf;
	GElf_Ehdr header;
	struct pd_build_id id;
	struct pd_source source;
	pd_buffer memory;	/* The whole file, unless it is read from a descriptor. */
	struct stat status;	/* Zero unless it has a path. */
	struct pd_error damage; /* Of its layout. A section's content is its reader's matter. */
};

/* These return whether the file is now open. If not, the error may or may not be set. */

/** Also expands a compressed module. */
bool pd_elf_open(struct pd_elf *file, const struct pd_opener *opener, const char *path,
		 struct pd_job *job);

/** A copy of a whole file. */
bool pd_elf_open_copy(struct pd_elf *file, struct pd_bytes bytes, struct pd_error *err);

/** The vdso of this process. */
bool pd_elf_open_own_vdso(struct pd_elf *file, struct pd_error *err);

/** MiniDebugInfo: the small debug file that a stripped one carries in .gnu_debugdata. */
bool pd_elf_open_mini_debug_info(struct pd_elf *file, const struct pd_elf *outer,
				 struct pd_error *err);

void pd_elf_close(struct pd_elf *file);

/** The first section of that name, or NULL. */
Elf_Scn *pd_elf_section(const struct pd_elf *file, const char *name, GElf_Shdr *header);

/** A section's content, or NULL if it has none, or one that is cut or absurdly large. */
Elf_Data *pd_elf_content(Elf_Scn *section);

/** A section's name; empty if it has none. */
const char *pd_elf_section_name(const struct pd_elf *file, const GElf_Shdr *header);

/** A separate debug file has the sections of its binary, but not their content. */
bool pd_elf_has_code(const struct pd_elf *file);

bool pd_elf_has_symtab(const struct pd_elf *file);

/** Whether the whole file has the checksum that a debug link states. */
bool pd_elf_has_crc(const struct pd_elf *file, uint32_t crc, struct pd_job *job);

/**
 * Fills and seals a table from a file, and from its debug file unless that is NULL. Addresses are
 * the file's virtual ones, or in a module offsets into .text. `damage` is for the tables that a
 * stripped file may have: MiniDebugInfo, and Go's.
 */
bool pd_elf_read_symbols(const struct pd_elf *file, const struct pd_elf *debug,
			 struct pd_table *table, struct pd_error *damage, struct pd_job *job);
