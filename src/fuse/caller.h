/*
 * The process behind a request. The kernel names only its thread, and /proc tells the rest.
 * Every process outside the daemon's PID namespace is thread 0, and they all count as one.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct pfs_process {
	pid_t id;
	unsigned long long start; /* Tells it from a later process with the same ID. */
};

struct pfs_process pfs_process_of(pid_t thread);

static inline bool pfs_same_process(struct pfs_process a, struct pfs_process b)
{
	return a.id == b.id && a.start == b.start;
}

/** Whether the thread closes its files because a signal is killing it. */
bool pfs_is_being_killed(pid_t thread);

/** Whether a signal that asks the thread to end is pending; true if that cannot be told. */
bool pfs_is_asked_to_end(pid_t thread);

/** A file as stat() tells it from others. */
struct pfs_file_id {
	dev_t device;
	ino_t inode;
};

/** Answers from the kernel's cache, and so is safe on a file of this mount. */
bool pfs_identify(int directory, const char *path, struct pfs_file_id *id);

/** How many descriptors a thread has for writing to a file; 0 if that cannot be told. */
size_t pfs_count_descriptors(pid_t thread, struct pfs_file_id file);

bool pfs_is_own_thread(pid_t thread);
