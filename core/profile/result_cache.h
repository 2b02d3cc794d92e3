/*
 * What is worked out for a query and shared by its views: a profile, a table, a flame graph. There
 * is no end to queries, so unlike an analysis, a result is dropped when it has not been used for a
 * while, and is built again if it is wanted again. It must come out the same each time.
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct pd_query;

/** Says which result of a kind is wanted, such as an event's. Either may be 0. */
struct pd_result_key {
	uint64_t number;
	const void *subject;
};

struct pd_result_kind {
	size_t size;
	/* Fills in zeroed memory. It may use other results, but must release them. */
	bool (*build)(void *result, const struct pd_query *query, struct pd_result_key key,
		      struct pd_job *job);
	void (*deinit)(void *result);		 /* Also after a build that failed. */
	size_t (*footprint)(const void *result); /* About how many bytes it holds. */
};

/** NULL on failure, which is not remembered. It takes a lock: call it once for a chunk. */
const void *pd_result_of(const struct pd_query *query, const struct pd_result_kind *kind,
			 struct pd_result_key key, struct pd_job *job);

/** Every result that was given out must be released. Takes NULL too. */
void pd_release(const void *result);

/** For a variable that points to a result. */
#define PD_AUTO_RELEASE PD_CLEANUP(pd_release_variable)

static inline void pd_release_variable(const void *variable)
{
	const void *result;
	memcpy(&result, variable, sizeof(result));
	pd_release(result);
}
