/* The filters of a query. Each kind is a row of the table in filters.c. */
#pragma once

#include <limits.h>

#include "profile/query.h"

struct pd_number_range {
	int64_t first;
	int64_t last;
};

struct pd_filter {
	const struct pd_filter_kind *kind;
	bool is_negated;
	struct pd_time_range times; /* Nothing outside them passes. */
	/* Its value, in the form that its kind wants: */
	const char *pattern;
	struct pd_time_range window;
	const struct pd_number_range *numbers;
	size_t number_count;
};

/** A filter that has just been parsed. */
struct pd_filter_room {
	struct pd_filter filter;
	struct pd_number_range numbers[NAME_MAX / 2];
};

struct pd_filter_kind {
	const char *key;
	const char *example; /* Of a value, for messages. */
	/* False, and no more than that, for a value that is malformed. */
	bool (*parse)(struct pd_capture *capture, const char *value, struct pd_filter_room *room,
		      struct pd_job *job);
	bool (*matches)(const struct pd_filter *filter, struct pd_observer *observer,
			struct pd_job *job);
	bool needs_symbols;
};

/** The text has at most NAME_MAX bytes, and the filter borrows from it. NULL on failure. */
const struct pd_filter *pd_parse_filter(struct pd_capture *capture, const char *text,
					struct pd_filter_room *room, struct pd_job *job);

const struct pd_filter *pd_copy_filter(const struct pd_filter *filter, struct pd_arena *arena,
				       struct pd_error *err);
