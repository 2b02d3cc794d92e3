/*
 * A file of records/ or jsonl/ that is open under -o follow. Each read moves it on to the newest
 * version that only adds to the one before, so that tail -f sees every line once.
 */
#pragma once

#include "fuse/follower.h"

struct pfs_growing_file;

/** The path must outlive the file. */
struct pfs_growing_file *pfs_growing_open(struct pfs_follower *follower, const char *path,
					  struct pd_job *job);
void pfs_growing_close(struct pfs_growing_file *file);

/** A reference to the version that its next read will show. */
struct pfs_version *pfs_growing_version(const struct pfs_growing_file *file);

/** Like pd_file_read_spans(). */
bool pfs_growing_read(struct pfs_growing_file *file, uint64_t offset, size_t size,
		      void (*use)(void *context, const struct iovec *spans, size_t count),
		      void *context, struct pd_job *job);
