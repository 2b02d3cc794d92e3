/* The files under etm/ and aux/. A CPU's have its index in the trace as their argument. */
#pragma once

#include "base/sink.h"
#include "etm/pieces.h"
#include "view/view.h"

bool pd_render_etm_config(struct pd_chunk *chunk);
bool pd_render_etm_bytes(struct pd_chunk *chunk);
bool pd_render_etm_frames(struct pd_chunk *chunk);
bool pd_render_etm_branches(struct pd_chunk *chunk);
bool pd_render_etm_ranges(struct pd_chunk *chunk);
bool pd_render_etm_lists(struct pd_chunk *chunk);
bool pd_render_etm_packets(struct pd_chunk *chunk);
bool pd_render_etm_elements(struct pd_chunk *chunk);

/** The argument is a buffer's first payload. */
bool pd_render_aux_bytes(struct pd_chunk *chunk);

extern const struct pd_row pd_etm_profile_rows[];

/* What they share */

/** The context of the visitors that write a chunk. */
struct pd_etm_writer {
	struct pd_etm_decoder *decoder;
	struct pd_sink sink;
	struct pd_job *job;
};

bool pd_write_etm_chunk(struct pd_chunk *chunk, struct pd_etm_visitor visitor);

void pd_put_etm_gap(struct pd_sink *sink, enum pd_etm_gap gap);

/** A whole line, for a gap in the trace itself. */
void pd_write_etm_gap(struct pd_etm_writer *writer, enum pd_etm_gap gap, uint64_t offset);

void pd_put_etm_exception(struct pd_sink *sink, unsigned number);

/** E for each branch that was taken, and N for each that was not. */
void pd_out_etm_atoms(struct pd_out *out, struct pd_etm_atoms atoms);
