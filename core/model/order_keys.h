/*
 * The inside of the time order. Every few blocks make a run of sorted keys. Runs are never merged:
 * marks in each run say where any stretch of time lies in it, and a batch joins its stretches.
 */
#pragma once

#include "base/spool.h"
#include "model/order.h"

/** A place in time order; ties go by place in the capture. */
struct pd_instant {
	uint64_t time;
	uint32_t block;
	uint32_t position; /* In the block. */
};

#define PD_NOT_A_SAMPLE UINT32_MAX

struct pd_sort_key {
	struct pd_instant at;
	uint32_t event; /* Or PD_NOT_A_SAMPLE. */
	uint16_t index; /* Among the block's records. */
	uint16_t size;	/* In the block; 0 if that needs more than 16 bits. */
};

typedef PD_VECTOR(struct pd_sort_key) pd_sort_keys;

struct pd_mark {
	struct pd_instant at;
	uint32_t key;	/* Its place in the run. */
	uint32_t bytes; /* Of the records from here to the next mark. */
};

struct pd_sorted_run {
	uint64_t first_key;
	size_t key_count;
	struct pd_instant last;
	/* These two rise from run to run, so a batch finds its few runs without trying them all. */
	uint64_t latest_so_far;
	uint64_t earliest_from_here;
	PD_VECTOR(struct pd_mark) marks;
};

struct pd_order {
	struct pd_capture *capture;
	struct pd_spool keys; /* A key for each record, run after run. */
	struct pd_sorted_run *runs;
	size_t run_count;
	PD_VECTOR(struct pd_instant) batch_starts;
};

static inline bool pd_is_before(struct pd_instant a, struct pd_instant b)
{
	if (a.time != b.time)
		return a.time < b.time;
	return a.block != b.block ? a.block < b.block : a.position < b.position;
}

/** Sets `keys` to those of a batch's selected records, in order. The selection's times are ignored.
 */
bool pd_gather_keys(const struct pd_order *order, size_t batch, struct pd_selection selection,
		    pd_sort_keys *keys, struct pd_error *err);

/** Some of one event's samples. */
struct pd_event_batch {
	uint64_t time; /* Of the first. */
	struct pd_extent keys;
};

typedef PD_VECTOR(struct pd_event_batch) pd_event_batches;

/** The time order split by event, so that reading one event skips the keys of the others. */
struct pd_event_order {
	struct pd_spool keys;
	pd_event_batches *batches; /* By attr number. */
	size_t event_count;
};

/** Takes a pass over the keys, the first time. */
const struct pd_event_order *pd_event_order_of(struct pd_capture *capture, struct pd_job *job);

/** A stable sort by time that is quick on keys that come in sorted stretches. */
bool pd_sort_by_time(pd_sort_keys *keys, pd_sort_keys *spare, struct pd_error *err);
