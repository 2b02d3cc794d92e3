/*
 * Nothing marks where a record starts. After damage, reading goes on at the first byte where
 * several headers in a row are just as a recorder writes them, each where the last one's record
 * ends.
 */
#pragma once

#include "format/container/walker.h"

/** A stretch in which no record can be read. */
struct pd_gap {
	struct pd_extent extent;
	bool is_text; /* Then it was printed between the records, and has replaced none. */
};

/**
 * Looks for a run of records that starts after walker->offset and before `limit`. The gap ends
 * there, or else at the limit. The walker stays where it is, but its window may move.
 */
bool pd_find_gap(struct pd_walker *walker, uint64_t limit, struct pd_gap *gap,
		 struct pd_error *err);
