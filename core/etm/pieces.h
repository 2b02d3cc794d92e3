/*
 * A CPU's trace as a row of pieces, each about a megabyte of text and decoded on its own. A first
 * pass, over all runs in parallel, leaves a mark where each piece starts.
 */
#pragma once

#include "etm/decoder.h"

/** A decoder that no other thread has, with the code that earlier users left in it. */
struct pd_etm_decoder *pd_etm_borrow_decoder(struct pd_capture *capture, struct pd_job *job);
void pd_etm_return_decoder(struct pd_capture *capture, struct pd_etm_decoder *decoder);

/** Gives a piece to the decoder's visitor. `cpu` is an index in the trace, of a supported unit. */
bool pd_etm_decode_piece(struct pd_etm_decoder *decoder, struct pd_capture *capture, size_t cpu,
			 uint64_t piece, bool *past_end, struct pd_job *job);

/** What the pass over a CPU's packets found. */
struct pd_etm_damage {
	uint64_t count;
	uint64_t first_offset; /* Among the CPU's bytes. */
	const struct pd_etm_run *first_run;
};

bool pd_etm_find_damage(struct pd_capture *capture, size_t cpu, enum pd_etm_gap gap,
			struct pd_etm_damage *damage, struct pd_job *job);
