/*
 * Sums over a query's observations that go on from where an earlier capture of a growing recording
 * left off. They come out as if all blocks had been scanned.
 */
#pragma once

#include "profile/result_cache.h"
#include "profile/scan.h"

/** Sums must not point into their capture, nor have numbers other than the catalog's. */
struct pd_sum_kind {
	size_t size;
	/* Fills in zeroed memory with the sums of a scan, plus `earlier` unless it is NULL. */
	bool (*sum)(void *sums, const void *earlier, const struct pd_scan_plan *plan,
		    struct pd_result_key key, struct pd_job *job);
	void (*deinit)(void *sums);	       /* Also after a sum that failed. */
	size_t (*footprint)(const void *sums); /* About how many bytes they hold. */
};

/** Fills in zeroed memory with the sums of all that the query keeps. Deinit it on failure too. */
bool pd_sum_up(void *sums, const struct pd_sum_kind *kind, const struct pd_query *query,
	       struct pd_result_key key, bool needs_symbols, struct pd_job *job);
