/*
 * A CPU's trace as a row of pieces, each decoded on its own. A first pass, over all runs in
 * parallel, leaves a mark where each starts. A piece is about a megabyte of text, and one chunk of
 * a view; or where its lines have long names, several.
 */
#pragma once

#include "etm/decoder.h"

/** Gives a chunk to the decoder's visitor. `cpu` is an index in the trace, of a supported unit. */
bool pd_etm_decode_chunk(struct pd_etm_decoder *decoder, struct pd_capture *capture, size_t cpu,
			 uint64_t chunk, bool *past_end, struct pd_job *job);

struct pd_etm_damage {
	uint64_t count;
	uint64_t first_offset; /* Among the CPU's bytes. */
	const struct pd_etm_run *first_run;
};

struct pd_etm_damages {
	struct pd_etm_damage bad_packets;
	struct pd_etm_damage overflows;
};

/** What the pass over a CPU's packets found. NULL on failure. */
const struct pd_etm_damages *pd_etm_damages_of(struct pd_capture *capture, size_t cpu,
					       struct pd_job *job);
