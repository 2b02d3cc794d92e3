#include "fuse/growing.h"

#include <stdlib.h>

#include "cli/message.h"

struct pfs_growing_file {
	struct pfs_follower *follower;
	const char *path;
	struct pfs_series *series;
	pthread_mutex_t mutex; /* For the rest. */
	struct pfs_version *version;
	struct pd_file *file;
};

struct pfs_version *pfs_growing_version(const struct pfs_growing_file *file)
{
	return pfs_latest_of(&file->follower->saver->versions, file->series);
}

static bool move_on(struct pfs_growing_file *file, struct pd_job *job)
{
	struct pfs_version *version = pfs_growing_version(file);
	struct pd_node *node = version == file->version ? NULL : pfs_find(version, file->path, job);
	struct pd_file *newer = node ? pd_file_open(node, job) : NULL;
	if (newer) {
		pd_file_close(file->file);
		pfs_release(file->version);
		file->file = newer;
		file->version = pfs_retain(version);
	}
	pfs_release(version);
	return !pfs_failed(job);
}

struct pfs_growing_file *pfs_growing_open(struct pfs_follower *follower, const char *path,
					  struct pd_job *job)
{
	struct pfs_growing_file *file = malloc(sizeof(*file));
	if (file) {
		*file = (struct pfs_growing_file){ follower, path,
						   pfs_join_series(&follower->saver->versions),
						   PTHREAD_MUTEX_INITIALIZER };
		if (file->series && move_on(file, job))
			return file;
	}
	pfs_fail_memory(job);
	pfs_growing_close(file);
	return NULL;
}

void pfs_growing_close(struct pfs_growing_file *file)
{
	if (!file)
		return;
	/* A read that has been answered may not have returned yet. */
	pthread_mutex_lock(&file->mutex);
	pthread_mutex_unlock(&file->mutex);
	pd_file_close(file->file);
	pfs_release(file->version);
	pfs_leave_series(file->series);
	free(file);
}

bool pfs_growing_read(struct pfs_growing_file *file, uint64_t offset, size_t size,
		      void (*use)(void *context, const struct iovec *spans, size_t count),
		      void *context, struct pd_job *job)
{
	if (!pfs_catch_up(file->follower, job))
		return false;
	pthread_mutex_lock(&file->mutex);
	bool ok = move_on(file, job) &&
		  pd_file_read_spans(file->file, offset, size, use, context, job);
	pthread_mutex_unlock(&file->mutex);
	return ok;
}
