/* Copies a file from front to back, with some stretches replaced, and tracks where the rest lands.
 */
#pragma once

#include "rewrite/edits/edits.h"
#include "rewrite/output.h"

struct pd_moved_offset {
	uint64_t from;
	uint64_t to;
};

struct pd_splicer {
	struct pd_edits *edits;
	const struct pd_source *source;
	struct pd_output *output;
	struct pd_error *err;
	bool big_endian;
	uint64_t copied; /* The source has been dealt with up to here. */
	PD_VECTOR(struct pd_moved_offset) moves;
	pd_buffer scratch;
};

bool pd_copy_until(struct pd_splicer *splicer, uint64_t offset);

/** Copies up to an extent, and writes the bytes in its place. */
bool pd_splice(struct pd_splicer *splicer, struct pd_extent extent, struct pd_bytes bytes);

/**
 * Notes how far things have moved by now. Call it before any offset that pd_moved() will be asked
 * about: noting every splice would take memory for each edited record.
 */
bool pd_note_move(struct pd_splicer *splicer);

uint64_t pd_moved(const struct pd_splicer *splicer, uint64_t offset);

/** Where an offset lands that lies after all splices so far. */
static inline uint64_t pd_landing(const struct pd_splicer *splicer, uint64_t offset)
{
	return pd_output_size(splicer->output) + (offset - splicer->copied);
}

void pd_splicer_deinit(struct pd_splicer *splicer);
