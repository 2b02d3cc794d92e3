/*
 * A question to a capture: a source of observations, and the filters that they must pass. Queries
 * never change, live as long as their capture, and are the same pointer if they were made alike.
 */
#pragma once

#include "model/order.h"

struct pd_observer;
struct pd_filter;

/** Turns records into observations; see observer.h. */
struct pd_profile_source {
	uint64_t types; /* The pd_type_bit() of the records that it takes. */
	/* Optional. Gives what the observer then has as `source_state`. NULL on failure. */
	const void *(*prepare)(struct pd_capture *capture, struct pd_job *job);
	/* Fills in observer->seen. False if the record counts for nothing, and on failure. */
	bool (*observe)(struct pd_observer *observer, const struct pd_record *record,
			struct pd_job *job);
};

/** Each sample, weighted by its period or by the rises of the counters that it carries. */
extern const struct pd_profile_source pd_sample_source;

struct pd_query {
	struct pd_capture *capture;
	const struct pd_profile_source *source;
	const struct pd_query *wider;	/* The same without its last filter; NULL if it has none. */
	const struct pd_filter *filter; /* That filter. */
	const char *filter_text;
	size_t filter_count;
	struct pd_time_range times; /* No observation outside them passes. */
	bool needs_symbols;	    /* To tell whether one passes. */
};

/** All samples. */
const struct pd_query *pd_whole_query(struct pd_capture *capture, struct pd_job *job);

/** Adds a filter such as `pid=42`. One that is malformed fails with PD_INVALID. */
const struct pd_query *pd_narrow_query(const struct pd_query *query, const char *text,
				       struct pd_job *job);

/** The same filters, on any capture and source. */
const struct pd_query *pd_move_query(const struct pd_query *query, struct pd_capture *capture,
				     const struct pd_profile_source *source, struct pd_job *job);

/** Whether observer->seen passes every filter. False on failure too. */
bool pd_query_keeps(const struct pd_query *query, struct pd_observer *observer, struct pd_job *job);

/** False if no record of the block can pass. */
bool pd_query_needs_block(const struct pd_query *query, const struct pd_block *block);
