/*
 * Bytes at an offset, from a file or from memory. Files are read with pread: it is faster than
 * mmap here, and a file that shrinks gives an error instead of SIGBUS.
 */
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

struct pd_source {
	int fd; /* -1 for memory. */
	const uint8_t *memory;
	uint64_t size; /* When it was opened; a file may have grown since. */
};

/** A stretch of a source. */
struct pd_extent {
	uint64_t offset;
	uint64_t size;
};

static inline bool pd_source_holds(const struct pd_source *source, struct pd_extent extent)
{
	return extent.offset <= source->size && extent.size <= source->size - extent.offset;
}

/** Reads bytes that are known to exist: a short read means that the file has changed. */
bool pd_source_read(const struct pd_source *source, uint64_t offset, void *data, size_t size,
		    struct pd_error *err);

/** Replaces the buffer's content with an extent, as pd_source_read() reads it. */
bool pd_source_load(const struct pd_source *source, struct pd_extent extent, pd_buffer *buffer,
		    struct pd_error *err);

/** Creates an empty file with no name in $TMPDIR, or in /tmp. */
bool pd_source_init_temporary(struct pd_source *source, struct pd_error *err);

/** Writes into a temporary file, and leaves source->size alone: threads may do this at once. */
bool pd_source_write(const struct pd_source *source, uint64_t offset, const void *data, size_t size,
		     struct pd_error *err);

/** Adds to the end of a temporary file. Other threads may read what it held before. */
bool pd_source_append(struct pd_source *source, const void *data, size_t size,
		      struct pd_error *err);

void pd_source_deinit(struct pd_source *source);
