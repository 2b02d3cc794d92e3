/*
 * All records in time order, cut into batches that can be loaded on their own, on any thread.
 *
 * The sort is stable and trusts no FINISHED_ROUND. A record with no time stays behind the record
 * before it in its file. The sorted keys of a large capture are kept in a temporary file.
 */
#pragma once

#include "format/capture.h"

struct pd_order;

/** False, with *time left alone, if the record has none. */
bool pd_record_time(struct pd_capture *capture, const struct pd_record *record, uint64_t *time);

/** Takes a pass, the first time. */
const struct pd_order *pd_order_of(struct pd_capture *capture, struct pd_job *job);

#define PD_ANY_EVENT SIZE_MAX

/** The times from `first` to `last`. */
struct pd_time_range {
	uint64_t first;
	uint64_t last;
};

#define PD_ALL_TIMES ((struct pd_time_range){ 0, UINT64_MAX })

/** Which records a batch is to hold. */
struct pd_selection {
	bool samples_only;
	size_t event;		 /* With samples_only: an attr number, or PD_ANY_EVENT. */
	uint64_t skipped_events; /* The bits of attrs below 64 whose samples are left out. */
	/* Optional. Only batches that reach into these are numbered; they have other times too. */
	const struct pd_time_range *times;
};

/** Starts zeroed, and can load one batch after another. */
struct pd_batch {
	PD_VECTOR(struct pd_record) records; /* In time order; valid until the next load. */
	bool past_end;
	pd_buffer bytes;
};

/** Loads the selected records of a batch, which covers about 64 KB of all records. */
bool pd_batch_load(struct pd_batch *batch, const struct pd_order *order, size_t number,
		   struct pd_selection selection, struct pd_job *job);

void pd_batch_deinit(struct pd_batch *batch);
