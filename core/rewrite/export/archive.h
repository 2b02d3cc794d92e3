/*
 * A tar archive of the binaries that a query's samples hit, and of their debug files, laid out as
 * perf's build-ID cache. A capture can name any path, and the archive is sent to others, so a file
 * goes in only if it has the build ID that the capture states, and is named by that ID alone.
 */
#pragma once

#include "base/out.h"
#include "base/spool.h"
#include "profile/result_cache.h"
#include "symbols/binaries.h"

struct pd_archive_member {
	const char *name;
	const char *path; /* NULL if it is in the spool. */
	struct stat status;
	struct pd_extent extent;
	size_t first_piece;
};

struct pd_archive {
	struct pd_binaries *binaries;
	PD_VECTOR(struct pd_archive_member) members;
	size_t pieces; /* Each is small enough to be a view's chunk. */
	PD_VECTOR(const struct pd_binary *) omitted;
	struct pd_names names;
	struct pd_arena paths;
	struct pd_spool spool; /* The vdso, dwz files, and modules that had to be expanded. */
};

/** Takes a pass, the first time. Release it with pd_release(). */
const struct pd_archive *pd_archive_of(const struct pd_query *query, struct pd_job *job);

/** Writes a piece, or counts it. */
bool pd_archive_read(const struct pd_archive *archive, size_t number, struct pd_out *out,
		     struct pd_job *job);
