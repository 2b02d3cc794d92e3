/*
 * A look at one cell of a part, ahead of the index, so that every core can help with that.
 *
 * Nothing marks where a record starts, so a prescan guesses. The index adopts it only if the
 * records before it end just there; otherwise it goes through the cell itself. Only the blocks'
 * edges differ.
 */
#pragma once

#include "format/capture.h"

enum {
	PD_PRESCANNED_EVENTS = 64
};

/** Of the samples that a prescan only counts. */
struct pd_skimmed {
	uint64_t first_time; /* These three are as in pd_totals. */
	uint64_t last_time;
	uint64_t modes;
	uint64_t final_time; /* Of the last of them in the file. */
};

struct pd_prescan {
	struct pd_extent extent; /* Of its records; empty if it found none. */
	/* Records that the index must see for itself, each after a word with its offset. */
	pd_buffer kept;
	/* The rest are samples with a time, of an event that has one among those kept before. */
	uint32_t samples[PD_PRESCANNED_EVENTS];
	struct pd_skimmed seen;
	size_t kept_before_final;
};

/**
 * Prescans so many cells of PD_BLOCK_SIZE, from a record that the index's stream has reached. Each
 * ends early at anything that could change how later records read. Fails only if it is cancelled.
 */
bool pd_prescan_cells(struct pd_capture *capture, const struct pd_record *first,
		      struct pd_prescan *prescans, size_t count, struct pd_job *job);
