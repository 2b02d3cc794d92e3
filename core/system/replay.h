/*
 * A model follows the threads through the capture once, in time order, and logs a row for each
 * thing that they did. Only the threads' states are in memory; the views read the log.
 */
#pragma once

#include "model/order.h"
#include "system/spooled_array.h"
#include "system/trace_events.h"

#define PD_UNKNOWN_DURATION UINT64_MAX
#define PD_NO_RECORD UINT64_MAX

/** Of the durations that are known. Starts zeroed. */
struct pd_duration_sum {
	uint64_t total;
	uint64_t max;
	bool is_known;
};

static inline void pd_add_duration(struct pd_duration_sum *sum, uint64_t duration)
{
	if (duration == PD_UNKNOWN_DURATION)
		return;
	sum->total += PD_MIN(duration, UINT64_MAX - sum->total);
	sum->max = PD_MAX(sum->max, duration);
	sum->is_known = true;
}

/** What every row starts with: the event that it was logged for. */
struct pd_log_row {
	uint64_t time;
	uint64_t record; /* Its number, or PD_NO_RECORD. */
	uint32_t cpu;
	uint32_t thread; /* In the log's `threads`. */
};

enum {
	PD_LOG_ROW_SIZE = 64
};

/** One life of a tid. */
struct pd_log_thread {
	int32_t pid; /* 0 if no event has told it. */
	int32_t tid;
	char comm[PD_COMM_SIZE]; /* The last that a tracepoint gave. It may lack a NUL. */
};

/** Starts zeroed. Its rows are in time order, and are cut where the order's batches are. */
struct pd_log {
	const struct pd_order *order;
	struct pd_selection selection; /* Of each batch, it has every row's record. */
	struct pd_spooled_array rows;
	uint64_t row_count; /* A model counts a row when it comes to its event, and may fill it
			       later. */
	PD_VECTOR(uint64_t) batch_ends;
	PD_VECTOR(struct pd_log_thread) threads;
};

/** Replaces `rows` with those of a batch. */
bool pd_log_read(const struct pd_log *log, size_t batch, pd_buffer *rows, struct pd_error *err);

void pd_log_deinit(struct pd_log *log);

struct pd_model {
	void *context;
	bool (*apply)(void *context, const struct pd_trace_event *event, struct pd_error *err);
	/* The rows that it adds are a last batch, with no records. */
	bool (*finish)(void *context, struct pd_error *err);
};

/** Decodes on all cores, and applies the events one at a time. */
bool pd_replay(const struct pd_event_decoder *decoder, struct pd_model model, struct pd_log *log,
	       struct pd_job *job);

/** What a model could not measure, for `problems`. */
struct pd_unmeasured {
	uint64_t across_losses;
	uint64_t without_end;
};
