/*
 * What is kept of an ELF file: its layout, its symbols, and the code that has been asked for. It
 * holds no descriptor, and however many names lead to one file, they share one image.
 */
#pragma once

#include "base/gate.h"
#include "symbols/module.h"
#include "symbols/search.h"

struct pd_segment {
	uint64_t offset;
	uint64_t address;
	uint64_t size; /* In the file. */
};

/** Tells a file from every other, and from itself after a change. */
struct pd_file_identity {
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t seconds;
	uint64_t nanoseconds;
};

struct pd_file_identity pd_identity_of(const struct stat *status);

struct pd_image {
	GElf_Ehdr header;
	bool has_code;
	PD_VECTOR(struct pd_segment) segments; /* A module has one: its .text, at address 0. */
	struct pd_module_layout module;
	/* Of the first executable segment, which a debug file states though it has no content. */
	uint64_t code_address;
	uint64_t code_alignment;
	struct pd_table table;
	struct pd_error damage; /* Of the file, its debug file, or a table of names in them. */

	const char *_Atomic path; /* Where it was found last: it may move during a recording. */
	struct pd_gate debug_gate;
	struct pd_debug_file *_Atomic debug; /* Set under that gate, when it is first needed. */
	/* The name by which a debug file with DWARF was looked for in vain, or NULL. */
	const char *_Atomic dwarf_missed_for;

	/* The rest is image.c's own. */
	struct pd_gate gate;
	bool loaded;
	atomic_bool symtab_was_missed; /* It is stripped, and no debug file was found. */
	struct pd_image *replaced;     /* Of the same file. Older captures may still use it. */
	struct pd_file_identity identity;
	pd_buffer memory;	    /* The whole file, if it has no path to be read from. */
	struct pd_map page_numbers; /* To an index + 1 in `pages`. */
	PD_VECTOR(pd_buffer) pages;
};

struct pd_images {
	pthread_mutex_t mutex;
	struct pd_names paths;
	struct pd_names identities;
	PD_VECTOR(struct pd_image *) list;
	size_t count_at_last_check;
};

void pd_images_init(struct pd_images *images);
void pd_images_deinit(struct pd_images *images);

/**
 * The image of the file that a search for `name` has found. It is a new one if a debug file has
 * appeared that the last one had to do without. NULL on failure.
 */
struct pd_image *pd_image_of(struct pd_images *images, struct pd_search *search, const char *name);

/**
 * Whether more memory goes to files that have since been rebuilt or deleted than to the others. It
 * looks only if an image was added since the last call. False on failure too.
 */
bool pd_images_are_mostly_gone(struct pd_images *images, const struct pd_opener *opener,
			       struct pd_error *err);

/** The segment that holds a file offset, or a virtual address; or NULL. */
const struct pd_segment *pd_segment_at_offset(const struct pd_image *image, uint64_t offset);
const struct pd_segment *pd_segment_at_address(const struct pd_image *image, uint64_t address);

/** Whether a file is still the one that the image was made from. */
bool pd_image_is_unchanged(const struct pd_image *image, const struct stat *status);

/** As pd_code_at(), for a virtual address. */
bool pd_image_code(struct pd_image *image, const struct pd_opener *opener, uint64_t address,
		   struct pd_bytes *code, struct pd_job *job);
