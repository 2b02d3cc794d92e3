/* What the views of the scheduler's and the system calls' logs share. */
#pragma once

#include "base/sink.h"
#include "profile/observer.h"
#include "system/replay.h"
#include "view/view.h"

struct pd_log_reader {
	struct pd_chunk *chunk;
	const struct pd_log *log;
	const struct pd_tasks *tasks;
	struct pd_observer *observer; /* If the query has filters. */
	bool wants_records;
	const struct pd_record *record; /* With that, the last row's, if it has one. */
	size_t next_batch;
	size_t end_batch;
	pd_buffer rows;
	size_t next_row; /* In bytes. */
	struct pd_batch batch;
	bool has_batch; /* Of these rows. */
	size_t next_record;
};

/** Reads the whole log, or for a chunked file the chunk's batch. Deinit it either way. */
bool pd_log_reader_init(struct pd_log_reader *reader, struct pd_chunk *chunk,
			const struct pd_log *log);
void pd_log_reader_deinit(struct pd_log_reader *reader);

/** The next row that the query keeps. NULL at the end, and on failure. */
const void *pd_next_log_row(struct pd_log_reader *reader);

/** Members that the capture does not tell are 0 or empty. */
struct pd_thread_identity {
	int32_t pid;
	int32_t tid;
	struct pd_bytes comm;
};

struct pd_thread_identity pd_identify_thread(const struct pd_log_reader *reader,
					     const struct pd_log_thread *thread, uint64_t time);

/** Starts a row's line with time, cpu, pid, tid and comm. */
void pd_begin_log_line(const struct pd_log_reader *reader, const struct pd_log_row *row,
		       struct pd_sink *sink);

static inline void pd_put_duration(struct pd_sink *sink, const char *key, uint64_t duration)
{
	if (duration != PD_UNKNOWN_DURATION)
		pd_put_uint(sink, key, duration);
}

/** A tab, and the number if it is known. */
static inline void pd_out_cell(struct pd_out *out, uint64_t number, bool is_known)
{
	pd_out_char(out, '\t');
	if (is_known)
		pd_out_uint(out, number);
}

/** A line of `problems` that ends in the count, unless that is 0. */
void pd_report_unmeasured(struct pd_chunk *chunk, const char *area, const char *what,
			  uint64_t count);
