/* Going through the observations that a query keeps. */
#pragma once

#include "profile/observer.h"

/** Looks at observer->seen. False on failure. */
typedef bool pd_visitor(void *context, struct pd_observer *observer, struct pd_job *job);

/** On all cores, and in no particular order. `needs_symbols` says whether the visitor will. */
bool pd_scan(const struct pd_query *query, bool needs_symbols, pd_visitor *visit, void *context,
	     struct pd_job *job);

/** The same for some of the blocks. */
struct pd_scan_plan {
	const struct pd_query *query;
	bool needs_symbols;
	size_t first_block;
	size_t end_block; /* It may lie past the last. */
};

bool pd_scan_blocks(const struct pd_scan_plan *plan, pd_visitor *visit, void *context,
		    struct pd_job *job);

/**
 * In time order, one batch of about 64 KB of records at a time; a batch may keep none. Sets
 * `past_end` if there is no such batch. The visitor may also return false to end the batch early.
 */
bool pd_scan_batch(const struct pd_query *query, struct pd_observer *observer, size_t number,
		   bool *past_end, pd_visitor *visit, void *context, struct pd_job *job);

/** Whether a sample record passes the query's filters, whatever it weighs. False on failure too. */
bool pd_query_keeps_sample(const struct pd_query *query, struct pd_observer *observer,
			   const struct pd_record *record, struct pd_job *job);
