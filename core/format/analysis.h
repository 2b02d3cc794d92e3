/*
 * What is worked out from a capture once and then shared by its views: the time order, the
 * threads, a table of symbols. The capture keeps each result without knowing what it is.
 */
#pragma once

#include "base/error.h"

struct pd_analysis {
	/* Returns NULL on failure. It may get other analyses, but never in a circle. */
	void *(*build)(struct pd_capture *capture, uint64_t argument, struct pd_job *job);
	void (*destroy)(void *result);
	/*
	 * All captures of a growing recording share the result, and may use it at once. So it must
	 * not point into a capture, or into an analysis that is not shared.
	 */
	bool is_shared;
};

/**
 * The result, which lives as long as the capture; NULL on failure, which is not remembered.
 * This takes a lock: call it once for a chunk, not once for a record.
 */
void *pd_analyse(struct pd_capture *capture, const struct pd_analysis *analysis, uint64_t argument,
		 struct pd_job *job);

struct pd_analyses *pd_analyses_create(struct pd_error *err);

struct pd_analyses *pd_analyses_retain(struct pd_analyses *analyses);

/** The last release destroys each result, before those that it was built from. */
void pd_analyses_release(struct pd_analyses *analyses);
