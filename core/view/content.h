/* What is known of a file's chunks. Their sizes add up to its size, and serve as its seek index. */
#pragma once

#include "view/view.h"

struct pd_content {
	struct pd_gate measuring;
	pthread_mutex_t mutex;	   /* For the rest. */
	PD_VECTOR(uint64_t) sizes; /* Each chunk's size + 1, or 0 while unknown. */
	PD_VECTOR(uint64_t) ends;  /* Of the chunks from the first, as far as all are known. */
	size_t chunk_count;	   /* SIZE_MAX while unknown. */
	atomic_size_t *account;	   /* Optional: counts the memory of the two vectors. */
};

void pd_content_init(struct pd_content *content, bool chunked, atomic_size_t *account);
void pd_content_deinit(struct pd_content *content);

/** For one with an account. Its chunks are measured again if they are needed. */
void pd_forget_seek_index(struct pd_content *content);

/** Renders or counts one chunk, and notes its size. A chunk past the end is empty. */
bool pd_render_chunk(struct pd_node *node, size_t number, struct pd_out *out, struct pd_job *job);

struct pd_chunk_place {
	bool past_end;
	size_t chunk;
	uint64_t start; /* Of the chunk. */
};

/**
 * Finds the chunk that holds an offset, measuring those before it as needed. The first chunk of
 * unknown size is not measured if it starts at that offset, so it may turn out to be empty.
 */
bool pd_find_chunk(struct pd_node *node, uint64_t offset, struct pd_chunk_place *place,
		   struct pd_job *job);

/** The first chunk after a given one that may have any bytes; SIZE_MAX if there is none. */
size_t pd_next_chunk(struct pd_node *node, size_t chunk);
