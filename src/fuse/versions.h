/*
 * The capture as a mount shows it. A save makes a new version and swaps it in; an old one lives on
 * while a file is open on it.
 */
#pragma once

#include <perfdata.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct pfs_version {
	struct pd_capture *capture;
	uint64_t serial;	/* 1 for the first. Twins have the same. */
	uint64_t series_serial; /* In a series, each version only adds to the one before. */
	struct timespec time;
	atomic_size_t references;
};

static inline struct timespec pfs_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

struct pfs_versions {
	pthread_mutex_t mutex;
	struct pfs_version *current;
	struct pfs_series *series; /* The current version's, once a file has joined it. */
};

/** Takes over the capture, also on failure. */
bool pfs_versions_init(struct pfs_versions *versions, struct pd_capture *capture,
		       struct timespec time);
void pfs_versions_deinit(struct pfs_versions *versions);

/** An empty version, made before a save so that nothing can fail after it. */
struct pfs_version *pfs_version_create(void);

/**
 * Makes a version, which now has its capture, the current one. The caller keeps its reference.
 * Unless it continues the one before, it begins a new series. Call it only during a turn to save.
 */
void pfs_publish(struct pfs_versions *versions, struct pfs_version *version, struct timespec time,
		 bool continues);

/** The same for a twin of the current version, which keeps its serial and its time. */
void pfs_publish_twin(struct pfs_versions *versions, struct pfs_version *twin, bool continues);

/** Keeps the current series, whose last version then outlives the next. NULL if memory is out. */
struct pfs_series *pfs_join_series(struct pfs_versions *versions);
void pfs_leave_series(struct pfs_series *series);

uint64_t pfs_current_serial(struct pfs_versions *versions);

/* Each of these three gives a reference, which pfs_release() takes back. */
struct pfs_version *pfs_latest_of(struct pfs_versions *versions, const struct pfs_series *series);
struct pfs_version *pfs_current(struct pfs_versions *versions);
struct pfs_version *pfs_retain(struct pfs_version *version);
void pfs_release(struct pfs_version *version);

static inline struct pd_node *pfs_find(struct pfs_version *version, const char *path,
				       struct pd_job *job)
{
	return pd_lookup(pd_root(version->capture), path, job);
}
