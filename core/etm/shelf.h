/* Where a capture's pieces are kept: the first few megabytes in memory, the rest in a temporary
 * file. */
#pragma once

#include "etm/decoder.h"

/** A part of a run that can be decoded on its own. */
struct pd_etm_piece {
	struct pd_etm_mark start;
	uint64_t stop;	      /* In the run's stretch. */
	uint64_t chunk_lines; /* How many of its lines make a chunk, apart from the last. */
};

/** Any number of threads may use it. */
struct pd_etm_shelf;

struct pd_etm_shelf *pd_etm_shelf_of(struct pd_capture *capture, struct pd_job *job);

/** Numbers rise with each call. */
bool pd_etm_shelve(struct pd_etm_shelf *shelf, const struct pd_etm_piece *piece, uint32_t *number,
		   struct pd_error *err);

/** Zeros on failure. */
struct pd_etm_piece pd_etm_unshelve(struct pd_etm_shelf *shelf, uint32_t number,
				    struct pd_error *err);
