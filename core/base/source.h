/*
 * Bytes at an offset, from a file or from memory. Files are read with pread: it is faster than
 * mmap here, and a file that shrinks gives an error instead of SIGBUS.
 */
#pragma once

#include <time.h>

#include "base/bytes.h"
#include "base/vector.h"

/** A stretch of a source. */
struct pd_extent {
	uint64_t offset;
	uint64_t size;
};

/** Tells a file that has been overwritten from one that has only grown. */
struct pd_fingerprint {
	struct pd_extent extent; /* Empty if there is no fingerprint. */
	uint64_t hash;		 /* Of both ends of that. */
	uint64_t holes[2];	 /* For each end, a bit for each piece that the hash leaves out. */
	struct timespec modified;
};

struct pd_source {
	int fd; /* -1 for memory. */
	const uint8_t *memory;
	uint64_t size;	   /* When it was opened; a file may have grown since. */
	size_t file_start; /* Of a spool, which has both: what comes before is in memory. */
	struct pd_fingerprint fingerprint;
};

static inline bool pd_source_holds(const struct pd_source *source, struct pd_extent extent)
{
	return extent.offset <= source->size && extent.size <= source->size - extent.offset;
}

/**
 * From now on, reads fail with PD_CHANGED if the extent has been overwritten. It must be a part of
 * the file in which its writer goes back only to fill in zeros. `modified` is the file's time when
 * it was opened.
 */
bool pd_source_watch(struct pd_source *source, struct pd_extent extent, struct timespec modified,
		     struct pd_error *err);

__attribute__((cold)) bool pd_fail_changed(struct pd_error *err);

/** Reads bytes that are known to exist: a short read means that the file has changed. */
bool pd_source_read(const struct pd_source *source, uint64_t offset, void *data, size_t size,
		    struct pd_error *err);

/** Replaces the buffer's content with an extent, as pd_source_read() reads it. */
bool pd_source_load(const struct pd_source *source, struct pd_extent extent, pd_buffer *buffer,
		    struct pd_error *err);

/** How much of a stretch of a spool is in memory. */
static inline size_t pd_size_before_file(const struct pd_source *source, uint64_t offset,
					 size_t size)
{
	return offset < source->file_start ? PD_MIN(size, source->file_start - offset) : 0;
}

void pd_source_deinit(struct pd_source *source);
