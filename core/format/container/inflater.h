/*
 * The records inside COMPRESSED and COMPRESSED2 records. All of those in one file form a single
 * zstd stream, and an inner record can begin in one and end in a later one.
 */
#pragma once

#include <zstd.h>

#include "base/vector.h"
#include "format/records/record.h"

/*
 * A stream may expand to the allowance plus this many times its own size. Only the start of a
 * sample counts, since real stack dumps of 64 KB shrink further than that.
 */
enum {
	PD_MAX_EXPANSION = 1000,
	PD_EXPANSION_ALLOWANCE = 64 << 20,
	PD_COUNTED_SAMPLE_SIZE = 4 << 10
};

/** Starts zeroed. */
struct pd_inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer input;
	bool drained;		/* zstd holds no more output for the input so far. */
	bool inside_block;	/* zstd holds input that it cannot expand without more. */
	struct pd_record outer; /* The record that was fed last. */
	pd_buffer expanded;
	size_t used;
	uint64_t total_in;
	uint64_t total_out; /* As far as it counts toward the limit. */
};

static inline bool pd_is_compressed(const struct pd_record *record)
{
	return record->type == PD_RECORD_COMPRESSED || record->type == PD_RECORD_COMPRESSED2;
}

/** The record's bytes must stay until pd_inflater_next() has returned false. */
bool pd_inflater_feed(struct pd_inflater *inflater, const struct pd_record *record,
		      struct pd_error *err);

/** The next whole record, valid until the next call. False when more must be fed, or on failure. */
bool pd_inflater_next(struct pd_inflater *inflater, struct pd_record *record, struct pd_error *err);

/** The start of an inner record whose end has not been fed. */
struct pd_bytes pd_inflater_remainder(const struct pd_inflater *inflater);

/** Whether anything is lost if no more is fed. */
bool pd_inflater_is_cut(const struct pd_inflater *inflater);

void pd_inflater_deinit(struct pd_inflater *inflater);
