/* What a capture lacks, so that no profile passes for the whole run when it is not. */
#pragma once

#include "format/capture.h"

struct pd_losses {
	uint64_t lost_samples;	/* Taken, but dropped before they reached the file. */
	uint64_t all_samples;	/* Those, and the ones that the capture has. */
	uint64_t skipped_bytes; /* Of records that are damaged or cut off. */
	uint64_t all_bytes;	/* Those, and the records that can be read. */
};

/** Of the whole capture, since a lost sample has no thread and often no event. NULL on failure. */
const struct pd_losses *pd_losses_of(struct pd_capture *capture, struct pd_job *job);

static inline double pd_lost_percent(const struct pd_losses *losses)
{
	return 100.0 * (double)losses->lost_samples / (double)(losses->all_samples ?: 1);
}

static inline double pd_skipped_percent(const struct pd_losses *losses)
{
	return 100.0 * (double)losses->skipped_bytes / (double)(losses->all_bytes ?: 1);
}
