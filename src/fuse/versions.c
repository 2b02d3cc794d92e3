#include "fuse/versions.h"

#include <stdlib.h>

struct pfs_version *pfs_version_create(void)
{
	struct pfs_version *version = calloc(1, sizeof(*version));
	if (version)
		atomic_init(&version->references, 1);
	return version;
}

bool pfs_versions_init(struct pfs_versions *versions, struct pd_capture *capture,
		       struct timespec time)
{
	*versions = (struct pfs_versions){ PTHREAD_MUTEX_INITIALIZER, pfs_version_create() };
	if (!versions->current) {
		pd_close(capture);
		return false;
	}
	versions->current->capture = capture;
	versions->current->serial = 1;
	versions->current->time = time;
	return true;
}

void pfs_versions_deinit(struct pfs_versions *versions)
{
	pfs_release(versions->current);
}

void pfs_publish(struct pfs_versions *versions, struct pfs_version *version, struct timespec time)
{
	version->time = time;
	pthread_mutex_lock(&versions->mutex);
	struct pfs_version *old = versions->current;
	version->serial = old->serial + 1;
	versions->current = pfs_retain(version);
	pthread_mutex_unlock(&versions->mutex);
	pfs_release(old);
}

struct pfs_version *pfs_current(struct pfs_versions *versions)
{
	pthread_mutex_lock(&versions->mutex);
	struct pfs_version *version = pfs_retain(versions->current);
	pthread_mutex_unlock(&versions->mutex);
	return version;
}

uint64_t pfs_current_serial(struct pfs_versions *versions)
{
	pthread_mutex_lock(&versions->mutex);
	uint64_t serial = versions->current->serial;
	pthread_mutex_unlock(&versions->mutex);
	return serial;
}

struct pfs_version *pfs_retain(struct pfs_version *version)
{
	version->references++;
	return version;
}

void pfs_release(struct pfs_version *version)
{
	if (!version || --version->references > 0)
		return;
	pd_close(version->capture);
	free(version);
}
