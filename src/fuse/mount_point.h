/* The directory that a mount covers. */
#pragma once

#include <limits.h>

#include "cli/arguments.h"

struct pfs_mount_point {
	char path[PATH_MAX]; /* Resolved. */
	bool created;
	int lock; /* The directory, if it was created, or -1. */
};

/** Creates it if it is missing. Complains if it is unfit, and then leaves nothing behind. */
bool pfs_mount_point_init(struct pfs_mount_point *point, const struct pfs_arguments *arguments);

/** Removes it if it was created. */
void pfs_mount_point_deinit(struct pfs_mount_point *point);
