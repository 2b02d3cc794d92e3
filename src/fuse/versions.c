#include "fuse/versions.h"

#include <stdlib.h>

struct pfs_series {
	atomic_size_t references;
	struct pfs_version *last; /* NULL while the current version belongs to it. */
};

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
	versions->current->serial = versions->current->series_serial = 1;
	versions->current->time = time;
	return true;
}

void pfs_versions_deinit(struct pfs_versions *versions)
{
	pfs_leave_series(versions->series);
	pfs_release(versions->current);
}

static void swap_in(struct pfs_versions *versions, struct pfs_version *version, bool continues)
{
	pthread_mutex_lock(&versions->mutex);
	struct pfs_version *old = versions->current;
	struct pfs_series *ended = continues ? NULL : versions->series;
	if (ended) {
		ended->last = old; /* With its reference. */
		versions->series = NULL;
	}
	version->series_serial = old->series_serial + !continues;
	versions->current = pfs_retain(version);
	pthread_mutex_unlock(&versions->mutex);
	if (ended)
		pfs_leave_series(ended);
	else
		pfs_release(old);
}

void pfs_publish(struct pfs_versions *versions, struct pfs_version *version, struct timespec time,
		 bool continues)
{
	version->serial = pfs_current_serial(versions) + 1;
	version->time = time;
	swap_in(versions, version, continues);
}

void pfs_publish_twin(struct pfs_versions *versions, struct pfs_version *twin, bool continues)
{
	struct pfs_version *current = pfs_current(versions);
	twin->serial = current->serial;
	twin->time = current->time;
	pfs_release(current);
	swap_in(versions, twin, continues);
}

struct pfs_series *pfs_join_series(struct pfs_versions *versions)
{
	pthread_mutex_lock(&versions->mutex);
	if (!versions->series && (versions->series = calloc(1, sizeof(*versions->series))))
		atomic_init(&versions->series->references, 1);
	struct pfs_series *series = versions->series;
	if (series)
		series->references++;
	pthread_mutex_unlock(&versions->mutex);
	return series;
}

void pfs_leave_series(struct pfs_series *series)
{
	if (!series || --series->references > 0)
		return;
	pfs_release(series->last);
	free(series);
}

struct pfs_version *pfs_latest_of(struct pfs_versions *versions, const struct pfs_series *series)
{
	pthread_mutex_lock(&versions->mutex);
	struct pfs_version *version = pfs_retain(series->last ?: versions->current);
	pthread_mutex_unlock(&versions->mutex);
	return version;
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
