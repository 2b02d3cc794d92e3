#include "fuse/follower.h"

#include <malloc.h>
#include <stdlib.h>

#include "cli/message.h"

static bool check_permissions(const struct pfs_follower *follower, struct pd_job *job)
{
	const struct pfs_permissions *shared = follower->shared;
	if (!shared || shared->read == S_IRUSR)
		return true;
	struct pfs_permissions now = pfs_permissions_of(follower->saver->name);
	bool same_group = now.group == shared->group || now.read & S_IROTH;
	return (same_group && !(shared->read & ~now.read)) ||
	       pfs_fail(job, PD_CHANGED,
			"fewer users may read the new recording than this mount lets in; mount it "
			"again");
}

/** Whether there was a new version, and another may follow at once. */
static bool advance(struct pfs_follower *follower, struct pd_job *job)
{
	struct pfs_versions *versions = &follower->saver->versions;
	struct pfs_version *next = pfs_version_create();
	if (!next)
		return pfs_fail_memory(job);
	struct pfs_version *current = pfs_current(versions);
	bool continues;
	next->capture = pd_follow(current->capture, &continues, job);
	pfs_release(current);
	bool advanced = next->capture && (continues || check_permissions(follower, job));
	if (advanced)
		pfs_publish(versions, next, pfs_now(), continues);
	bool recording = advanced && pd_is_recording(next->capture);
	pfs_release(next);
	return recording;
}

static bool is_crowded(struct pfs_versions *versions)
{
	struct pfs_version *current = pfs_current(versions);
	bool crowded = pd_is_crowded(current->capture);
	pfs_release(current);
	return crowded;
}

static void renew(struct pfs_versions *versions, struct pd_job *job)
{
	struct pfs_version *twin = pfs_version_create();
	if (!twin) {
		pfs_fail_memory(job);
		return;
	}
	struct pfs_version *current = pfs_current(versions);
	bool continues;
	twin->capture = pd_renew(current->capture, &continues, job);
	pfs_release(current);
	if (twin->capture)
		pfs_publish_twin(versions, twin, continues);
	pfs_release(twin);
	/* The old tree leaves holes in the heap, which glibc would otherwise keep. */
	malloc_trim(0);
}

bool pfs_catch_up(struct pfs_follower *follower, struct pd_job *job)
{
	struct pfs_versions *versions = &follower->saver->versions;
	if (!follower->enabled && !is_crowded(versions))
		return true;
	pthread_mutex_lock(&follower->mutex);
	/* A save makes the next version itself. */
	if (pthread_mutex_trylock(&follower->saver->turn) == 0) {
		/* The end of a recording takes two steps: its last records, then its features. */
		if (follower->enabled && advance(follower, job))
			advance(follower, job);
		if (!pfs_failed(job) && is_crowded(versions))
			renew(versions, job);
		pfs_end_turn(follower->saver);
	}
	pthread_mutex_unlock(&follower->mutex);
	return !pfs_failed(job) && pfs_pump_check(follower->pump, job);
}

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
