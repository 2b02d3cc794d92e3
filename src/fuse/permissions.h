/* Who may read the tree: the user who mounts it, and nobody who could not read the capture. */
#pragma once

#include <sys/stat.h>

struct pfs_permissions {
	uid_t user;
	gid_t group;
	mode_t read; /* The read bits of every node. */
};

/** Takes a resolved path, or NULL for a capture that has none. */
struct pfs_permissions pfs_permissions_of(const char *capture);
