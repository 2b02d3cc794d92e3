/*
 * A buffer that spills to disk: its first bytes are in memory, and the rest in a file with no name
 * in $TMPDIR. Bytes never move, so other threads may read them through `source` while one adds
 * more.
 */
#pragma once

#include "base/source.h"

/** Starts zeroed, apart from the limit. */
struct pd_spool {
	size_t memory_limit;
	struct pd_source source;
	bool has_file;
};

/** Past the limit each call is a system call, so gather small pieces first. */
bool pd_spool_append(struct pd_spool *spool, const void *data, size_t size, struct pd_error *err);

/** Adds room at the end, which any number of threads may then fill with pd_spool_write(). */
bool pd_spool_extend(struct pd_spool *spool, uint64_t size, struct pd_error *err);
bool pd_spool_write(const struct pd_spool *spool, uint64_t offset, const void *data, size_t size,
		    struct pd_error *err);

/** Leaves it empty, with its limit. */
void pd_spool_deinit(struct pd_spool *spool);
