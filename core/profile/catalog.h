/*
 * The names, functions and locations that a capture's stacks are made of, each kept once and
 * numbered, so that a stack is a row of numbers. Any number of threads may use it, and all of it
 * lives as long as the capture. The numbers depend on who came first, so never show or sort by one.
 */
#pragma once

#include "symbols/binaries.h"

#define PD_UNKNOWN_NAME "[unknown]"
#define PD_TRUNCATED_NAME "[truncated]"

enum {
	PD_MAX_NAME_SIZE = 64 << 10 /* What a name has beyond this is not shown. */
};

static inline struct pd_bytes pd_clip_name(struct pd_bytes name)
{
	return (struct pd_bytes){ name.data, PD_MIN(name.size, PD_MAX_NAME_SIZE) };
}

/** The binary's name, or PD_UNKNOWN_NAME for NULL. */
static inline struct pd_bytes pd_binary_name(const struct pd_binary *binary)
{
	return binary ? pd_clip_name(binary->name) : pd_bytes_of(PD_UNKNOWN_NAME);
}

/** What follows the last slash. */
static inline struct pd_bytes pd_last_component(struct pd_bytes path)
{
	const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	size_t start = slash ? (size_t)(slash + 1 - path.data) : 0;
	return start ? (struct pd_bytes){ slash + 1, path.size - start } : path;
}

/** Of a thread, a function or a file. */
struct pd_name {
	struct pd_bytes text; /* Untrusted. Followed by a NUL, and then by PD_OUT_SLACK bytes. */
	uint32_t number;
	bool is_printable; /* Valid UTF-8, with no control character, backslash, quote or `;`. */
};

enum pd_code_kind {
	PD_CODE_USER,
	PD_CODE_KERNEL,
	PD_CODE_JIT,
	PD_CODE_TRUNCATED, /* No code: it stands for the callers that are not known. */
};

/** What a function is to Android's runtime. */
enum pd_android_role {
	PD_ANDROID_NATIVE,
	PD_ANDROID_BYTECODE, /* These two are Java methods. */
	PD_ANDROID_COMPILED,
	PD_ANDROID_RUNTIME,
	PD_ANDROID_TRAMPOLINE, /* From Java to a native method. */
};

/** One for each name in each binary. All code of a binary that has no name is `[BASENAME]`. */
struct pd_function {
	const struct pd_name *name;
	const struct pd_binary *binary; /* NULL if nothing was mapped. */
	uint32_t number;
	uint32_t name_number;
	enum pd_code_kind kind;
	enum pd_android_role android_role;
	bool has_symbol; /* The name is the program's own, not one that we made up. */
};

struct pd_source_line {
	const struct pd_function *function;
	const char *file; /* Untrusted; NULL if unknown. */
	uint32_t line;	  /* 0 if unknown. */
};

/** An address in a binary, with all that is known of it. A caller's lies within its call. */
struct pd_location {
	const struct pd_binary *binary; /* NULL if nothing was mapped. */
	/* As in pd_place. Without a binary, both are the run-time address. */
	uint64_t elf_address;
	uint64_t file_offset;
	uint32_t number;
	uint32_t line_count;		    /* At least 1. */
	const struct pd_source_line *lines; /* Innermost first; all but the last are inlined. */
};

enum {
	PD_CATALOG_PAGE_BITS = 12,
	PD_CATALOG_PAGES = 1 << 15,
};

/** An array that grows by pages, so that reading it takes no lock. */
struct pd_paged_array {
	size_t count;
	void *pages[PD_CATALOG_PAGES];
};

struct pd_catalog {
	struct pd_paged_array names;
	struct pd_paged_array functions;
	struct pd_paged_array locations;
	const struct pd_function *unknown; /* For addresses in no mapping. */
	const struct pd_function *truncated;
	pthread_mutex_t mutex; /* For adding. */
	struct pd_map names_by_hash;
	struct pd_map functions_by_hash;
	struct pd_map locations_by_hash;
	struct pd_arena arena;
};

struct pd_catalog *pd_catalog_of(struct pd_capture *capture, struct pd_job *job);

PD_INLINE void *pd_paged_item(const struct pd_paged_array *array, size_t number, size_t size)
{
	return (char *)array->pages[number >> PD_CATALOG_PAGE_BITS] +
	       number % PD_BIT(PD_CATALOG_PAGE_BITS) * size;
}

PD_INLINE const struct pd_name *pd_name_at(const struct pd_catalog *catalog, uint32_t number)
{
	return pd_paged_item(&catalog->names, number, sizeof(struct pd_name));
}

PD_INLINE const struct pd_function *pd_function_at(const struct pd_catalog *catalog,
						   uint32_t number)
{
	return pd_paged_item(&catalog->functions, number, sizeof(struct pd_function));
}

PD_INLINE const struct pd_location *pd_location_at(const struct pd_catalog *catalog,
						   uint32_t number)
{
	return pd_paged_item(&catalog->locations, number, sizeof(struct pd_location));
}

/* These find what equals their argument, or else add a copy of it. NULL on failure. */

const struct pd_name *pd_intern_name(struct pd_catalog *catalog, struct pd_bytes text,
				     struct pd_error *err);
const struct pd_function *pd_intern_function(struct pd_catalog *catalog, struct pd_function model,
					     struct pd_error *err);
const struct pd_location *pd_intern_location(struct pd_catalog *catalog, struct pd_location model,
					     struct pd_error *err);

/* Orders that are the same in every run, as far as anything but a number tells two apart. */

int pd_compare_functions(const struct pd_function *a, const struct pd_function *b);
int pd_compare_locations(const struct pd_location *a, const struct pd_location *b);
