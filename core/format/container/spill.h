/*
 * zstd has no random access, so blocks with packed records are copied, expanded, to a temporary
 * file. There each record follows a word with its offset in the capture. Another core can write one
 * block while the next is expanded.
 */
#pragma once

#include "base/pool.h"
#include "base/spool.h"
#include "format/records/record.h"

#define PD_SPILLED_PACKED PD_BIT(63)

struct pd_spill {
	struct pd_spool spool;
	pd_buffer filling;
	pd_buffer writing; /* A block that has been ended, but not written yet. */
	struct pd_task writer;
	struct pd_error failure; /* The writer's. */
};

bool pd_spill_add(struct pd_spill *spill, const struct pd_record *record, struct pd_error *err);

/** Settles the block before, and gives the records added since then their place in the file. */
bool pd_spill_end_block(struct pd_spill *spill, struct pd_pool *pool, struct pd_extent *extent,
			struct pd_error *err);

/** Has a spare core write the block that was ended last. */
void pd_spill_start_writing(struct pd_spill *spill, struct pd_pool *pool);

/** Makes sure that every block that has been ended can be read. */
bool pd_spill_settle(struct pd_spill *spill, struct pd_pool *pool, struct pd_error *err);

void pd_spill_deinit(struct pd_spill *spill);
