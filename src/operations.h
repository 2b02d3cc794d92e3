/* The answers to the kernel's requests. */
#pragma once

#include "inodes.h"

struct pfs_filesystem {
	const char *name; /* The capture's, for messages. */
	struct fuse_session *session;
	struct pfs_inodes inodes;
	struct stat owner; /* Every node's user, group, read permissions and time. */
	bool lazy_sizes;
};

extern const struct fuse_lowlevel_ops pfs_operations;
