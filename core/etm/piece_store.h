/* Where a capture's pieces are kept. There can be too many for memory. */
#pragma once

#include "etm/decoder.h"

/** A part of a run that can be decoded on its own. */
struct pd_etm_piece {
	struct pd_etm_mark start;
	uint64_t stop;	      /* In the run's stretch. */
	uint64_t chunk_lines; /* How many of its lines make a chunk, apart from the last. */
};

/** Any number of threads may use it. */
struct pd_etm_pieces;

struct pd_etm_pieces *pd_etm_pieces_of(struct pd_capture *capture, struct pd_job *job);

/** Numbers rise with each call. */
bool pd_etm_store_piece(struct pd_etm_pieces *pieces, const struct pd_etm_piece *piece,
			uint32_t *number, struct pd_error *err);

/** Zeros on failure. */
struct pd_etm_piece pd_etm_load_piece(struct pd_etm_pieces *pieces, uint32_t number,
				      struct pd_error *err);
