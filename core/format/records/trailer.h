/* Who, where and when: what samples start with, and other kernel records end with (sample_id). */
#pragma once

#include "format/records/event.h"

/* Beside the public PD_HAS_PID, PD_HAS_TID, PD_HAS_CPU and PD_HAS_TIME. */
enum {
	PD_HAS_ID = 1 << 16,
	PD_HAS_STREAM_ID = 1 << 17
};

/** The PD_HAS_* bits that a set of PD_SAMPLE_* fields gives. */
static inline uint32_t pd_identity_fields(uint64_t fields)
{
	return (fields & PD_SAMPLE_TID ? PD_HAS_PID | PD_HAS_TID : 0) |
	       (fields & PD_SAMPLE_TIME ? PD_HAS_TIME : 0) |
	       (fields & PD_SAMPLE_CPU ? PD_HAS_CPU : 0) |
	       (fields & (PD_SAMPLE_ID | PD_SAMPLE_IDENTIFIER) ? PD_HAS_ID : 0) |
	       (fields & PD_SAMPLE_STREAM_ID ? PD_HAS_STREAM_ID : 0);
}

/** Members that `has` does not name are 0. */
struct pd_identity {
	uint32_t has;
	int32_t pid;
	int32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t id;
	uint64_t stream_id;
	struct pd_event *event; /* NULL if the record does not tell. */
};

/**
 * Reads the sample_id of a record that is no sample, and returns the record's size without it.
 * One that does not fit is absent; so is one of all zeros, as perf gives records that it makes up.
 */
size_t pd_read_trailer(struct pd_events *events, const struct pd_record *record,
		       struct pd_identity *identity);
