/*
 * Some editors remove a file, or rename it away, before they write it anew. For a writable file,
 * that only hides its name from the process that did it.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <time.h>

#include "fuse/caller.h"

enum {
	PFS_MAX_HIDDEN = 64
};

struct pfs_hidden_name {
	char name[NAME_MAX + 1]; /* Empty in a free slot. */
	struct pfs_process from;
	time_t since;
};

struct pfs_hidden {
	pthread_mutex_t mutex;
	struct pfs_hidden_name names[PFS_MAX_HIDDEN]; /* A ring, which forgets the oldest. */
	size_t count;
};

void pfs_hide(struct pfs_hidden *hidden, const char *name, pid_t thread);
void pfs_unhide(struct pfs_hidden *hidden, const char *name, pid_t thread);
bool pfs_is_hidden(struct pfs_hidden *hidden, const char *name, pid_t thread);
