#include "fuse/permissions.h"

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/** Takes reading from those who lack a right (S_IROTH or S_IXOTH) on a path. */
static void require(struct pfs_permissions *permissions, const char *path, mode_t right)
{
	struct stat status;
	/* An access control list can shut out anyone, whatever the mode says. */
	if (stat(path, &status) != 0 || getxattr(path, "system.posix_acl_access", NULL, 0) > 0) {
		permissions->read = S_IRUSR;
		return;
	}
	bool group = status.st_mode & right << 3;
	bool everyone = group && status.st_mode & right;
	if (!everyone)
		permissions->read &= ~(mode_t)S_IROTH;
	if (!everyone && !(group && status.st_gid == permissions->group))
		permissions->read &= ~(mode_t)S_IRGRP;
}

static void require_way_to(struct pfs_permissions *permissions, const char *capture)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s", capture);
	for (char *slash; (slash = strrchr(path, '/'));) {
		*slash = '\0';
		require(permissions, path[0] ? path : "/", S_IXOTH);
	}
}

static void require_files_in(struct pfs_permissions *permissions, const char *capture)
{
	DIR *directory = opendir(capture);
	if (!directory) {
		permissions->read = S_IRUSR;
		return;
	}
	require(permissions, capture, S_IXOTH);
	for (const struct dirent *entry; (entry = readdir(directory));) {
		char path[PATH_MAX];
		snprintf(path, sizeof(path), "%s/%s", capture, entry->d_name);
		if (strcmp(entry->d_name, "..") != 0)
			require(permissions, path, S_IROTH);
	}
	closedir(directory);
}

struct pfs_permissions pfs_permissions_of(const char *capture)
{
	struct pfs_permissions permissions = { getuid(), getgid(), S_IRUSR };
	struct stat status;
	if (!capture || stat(capture, &status) != 0 || S_ISFIFO(status.st_mode))
		return permissions;
	permissions.group = status.st_gid;
	permissions.read |= S_IRGRP | S_IROTH;
	require(&permissions, capture, S_IROTH);
	require_way_to(&permissions, capture);
	if (S_ISDIR(status.st_mode))
		require_files_in(&permissions, capture);
	return permissions;
}
