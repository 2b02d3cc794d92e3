/* Where ELF files are looked for, and in what order. docs/symbols.md has the same lists. */
#pragma once

#include <limits.h>

#include "symbols/elf_file.h"

/** What stays the same for all of a capture's searches. */
struct pd_places {
	PD_VECTOR(const char *) symfs;
	struct pd_arena paths;
	struct pd_opener opener;
	char cache[PATH_MAX]; /* perf's build-ID cache; empty if there is no home folder. */
	struct pd_debuginfod *debuginfod; /* NULL without that option. */
};

bool pd_places_init(struct pd_places *places, const struct pd_options *options,
		    struct pd_error *err);
void pd_places_deinit(struct pd_places *places);

/** One search. Fill in the first group, try any number of places, then deinit it. */
struct pd_search {
	const struct pd_places *places;
	struct pd_job *job;
	struct pd_build_id id;	       /* If there is none, any file will do. */
	struct pd_build_id refused_id; /* Known to be another file's. */
	bool wants_symtab;	       /* Rather than code. */
	bool wants_dwarf; /* Likewise. A copy of the binary may have a symtab, but not that. */
	bool checks_crc;
	uint32_t crc;

	bool done;	    /* Further tries do nothing. */
	struct pd_elf file; /* The best so far: it may be damaged, or a debug file with no code. */
	/* Of that file; or else of the first one that was refused for its ID; or else empty. */
	char path[PATH_MAX];
	struct pd_build_id found_id;
	/* Of the first damaged file that may be the one, with its path. A sound one clears it. */
	struct pd_error damage;
};

__attribute__((format(printf, 2, 3))) void pd_search_path(struct pd_search *search,
							  const char *format, ...);

/** Tries a file that is open already, and takes it over. */
void pd_search_offer(struct pd_search *search, struct pd_elf *file, const char *path);

/** Takes over an open file that is not the one, and notes it if nothing else has been seen. */
void pd_search_refuse(struct pd_search *search, struct pd_elf *file, const char *path);

/** Tries each symfs folder, by full path and by base name. */
void pd_search_symfs(struct pd_search *search, const char *name);

/** Tries the folders that are arranged by build ID. */
void pd_search_by_id(struct pd_search *search);

/** A whole search for the debug file of a binary, which was recorded as `name`. */
void pd_search_debug_file(struct pd_search *search, const struct pd_search *binary,
			  const char *name);

void pd_search_deinit(struct pd_search *search);

static inline const char *pd_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}
