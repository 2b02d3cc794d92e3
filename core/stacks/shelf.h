/* Bytes that are added at the end and read anywhere. Past a limit they move to a temporary file. */
#pragma once

#include "base/spool.h"

/** Starts zeroed apart from its limit. Any number of threads may read while none adds. */
struct pd_shelf {
	size_t limit; /* Of what stays in memory. */
	struct pd_spool file;
	pd_buffer tail; /* What follows the file's bytes. */
};

static inline uint64_t pd_shelf_size(const struct pd_shelf *shelf)
{
	return shelf->file.source.size + shelf->tail.count;
}

bool pd_shelf_add(struct pd_shelf *shelf, const void *data, size_t size, struct pd_error *err);

/** Replaces the buffer's content with a stretch of what has been added. */
bool pd_shelf_load(const struct pd_shelf *shelf, struct pd_extent extent, pd_buffer *buffer,
		   struct pd_error *err);

void pd_shelf_deinit(struct pd_shelf *shelf);
