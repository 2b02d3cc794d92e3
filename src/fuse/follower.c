#include "fuse/follower.h"

#include <malloc.h>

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
