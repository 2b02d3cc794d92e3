/*
 * A sample that carries counters weighs what they have risen by since the sample before it. A
 * filter may drop that one, so in a slice the counters are added up anew, from the kept rises only.
 */
#pragma once

#include "base/spool.h"
#include "format/records/sample.h"
#include "profile/query.h"

/** Starts zeroed, and stays so for a capture without such samples. */
struct pd_recount {
	struct pd_spool spool;	    /* For each sample: its number, a count, and the values. */
	PD_VECTOR(uint64_t) starts; /* Of each block in the spool, and then the end. */
};

bool pd_recount_init(struct pd_recount *recount, const struct pd_query *query, struct pd_job *job);
void pd_recount_deinit(struct pd_recount *recount);

/** The values of one block. Starts zeroed. */
struct pd_recount_reader {
	pd_buffer block;
	size_t next; /* In words. */
	pd_buffer values;
};

bool pd_recount_load(struct pd_recount_reader *reader, const struct pd_recount *recount,
		     size_t block, struct pd_error *err);
void pd_recount_reader_deinit(struct pd_recount_reader *reader);

/** Points the counters at their new values. Samples must come in file order. */
bool pd_recount_apply(struct pd_recount_reader *reader, uint64_t record_number,
		      struct pd_counters *counters, struct pd_error *err);
