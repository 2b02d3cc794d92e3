/*
 * -o follow. No thread watches the capture: a request that needs its present state looks for
 * itself, so an idle mount does nothing.
 */
#pragma once

#include "fuse/permissions.h"
#include "fuse/pump.h"
#include "save/saver.h"

struct pfs_follower {
	bool enabled;
	struct pfs_saver *saver;
	struct pfs_pump *pump;
	/* The tree's, if other users are let in: a new recording must give them no less. */
	const struct pfs_permissions *shared;
	pthread_mutex_t mutex;
};

/**
 * Makes the capture as it is now the current version, if it is followed. In any mount, replaces one
 * that filters have crowded by its twin.
 */
bool pfs_catch_up(struct pfs_follower *follower, struct pd_job *job);

/** An open view in file order, which moves on to each version that only adds to it. */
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
