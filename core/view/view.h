/*
 * How to add to the tree: a row in a directory's table, and a function that renders.
 *
 * A big file is a row of chunks, each rendered on its own, in any order, on any thread, and as
 * often as needed. A chunk must come out the same every time, whether chunk->out writes or only
 * counts, and should stay near a megabyte or below.
 */
#pragma once

#include "base/out.h"
#include "profile/query.h"

struct pd_chunk {
	struct pd_capture *capture;
	const struct pd_node *node;
	const struct pd_query *query; /* These two are the node's. */
	uint64_t argument;
	size_t number;
	struct pd_out *out;
	struct pd_job *job;
	bool past_end; /* Set it, and write nothing, if the file has fewer chunks than this. */
};

/** A directory's rows being asked for their entries. */
struct pd_listing {
	struct pd_capture *capture;
	struct pd_node *directory;
	const struct pd_query *query; /* These two are the directory's. */
	uint64_t argument;
	const char *wanted; /* The name that is being looked up; NULL when all are listed. */
	bool done;	    /* No more entries are needed: do not start a pass for them. */
	struct pd_job *job;
	struct pd_listing_state *state;
};

enum {
	PD_CHUNKED = 1 << 0, /* Without it, a file is one chunk. */
	PD_NO_PASS = 1 << 1, /* Its cost does not grow with the number of records. */
	PD_SYMLINK = 1 << 2, /* What it renders is a link's target. */
	/* It repeats names from the capture, so a few bytes could ask for gigabytes of text. */
	PD_LIMITED = 1 << 3,
	/* It is no entry: its `rows` are further rows of the directory, if it is offered. */
	PD_INCLUDED = 1 << 4,
};

enum {
	PD_MAX_LIMITED_CHUNK = 32 << 20
};

/** A table of these ends with a row of zeros. */
struct pd_row {
	const char *name; /* NULL if `offer` names the entries. */
	bool (*render)(struct pd_chunk *chunk);
	const struct pd_row *rows; /* In place of `render`, for a directory. */
	/* Calls pd_offer() for each entry that exists. Without it, one exists, with its
	 * directory's argument. */
	bool (*offer)(struct pd_listing *listing);
	unsigned flags;
};

struct pd_node {
	struct pd_capture *capture;
	struct pd_node *parent;
	const struct pd_row *row;
	const char *name;
	const struct pd_query *query; /* Which samples it is about; mostly, its parent's. */
	uint64_t argument;	      /* Says which one it is: a record type, an event, a CPU. */
	struct pd_content *content;
};

/** Adds an entry for the row that is being asked. A NULL name stands for the row's own. */
bool pd_offer(struct pd_listing *listing, const char *name, uint64_t argument);

/** The same, for an entry that asks another query than its directory does. */
bool pd_offer_query(struct pd_listing *listing, const char *name, uint64_t argument,
		    const struct pd_query *query);

__attribute__((format(printf, 3, 4))) bool pd_offerf(struct pd_listing *listing, uint64_t argument,
						     const char *format, ...);

/** Adds the row's one entry if the capture has a record of the types (a set of pd_type_bit()). */
bool pd_offer_with_types(struct pd_listing *listing, uint64_t types);

extern const struct pd_row pd_root_rows[];
extern const struct pd_row pd_query_rows[]; /* What both the root and each filter have. */

/**
 * Of a list that is cut into chunks of so many items, sets which are this chunk's. Chunk 0 exists
 * even if there are none, for a header.
 */
static inline void pd_items_of_chunk(struct pd_chunk *chunk, size_t count, size_t per_chunk,
				     size_t *first, size_t *end)
{
	*first = chunk->number * per_chunk;
	*end = PD_MIN(*first + per_chunk, count);
	chunk->past_end = *first > 0 && *first >= *end;
}

struct pd_tree *pd_tree_create(struct pd_capture *capture, struct pd_error *err);
void pd_tree_destroy(struct pd_tree *tree);
