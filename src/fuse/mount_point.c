#include "fuse/mount_point.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/message.h"

enum {
	PATIENCE_MILLISECONDS = 500
};

/** Whether a resolved path is the directory, or lies in it. */
static bool is_within(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
	return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

static bool has_fuse_mount(const char *path)
{
	char parent[PATH_MAX + 4];
	snprintf(parent, sizeof(parent), "%s/..", path);
	struct statfs system;
	struct stat here;
	struct stat above;
	return statfs(path, &system) == 0 && system.f_type == FUSE_SUPER_MAGIC &&
	       stat(path, &here) == 0 && stat(parent, &above) == 0 && here.st_dev != above.st_dev;
}

/* The daemon reaches these by name, and must not go through its own mount for that. */
static const char *check_overlap(const char *point, const struct pfs_arguments *arguments)
{
	char temporary[PATH_MAX];
	const char *capture = arguments->capture_path;
	if (capture && strcmp(capture, point) == 0)
		return "it is the capture itself; mount on another directory";
	if (capture && is_within(capture, point))
		return "a mount here would hide the capture; mount on an empty directory";
	if (capture && is_within(point, capture))
		return "it lies inside the capture; mount on a directory outside it";
	if (arguments->output && is_within(arguments->output, point))
		return "a mount here would hide the output file; put that somewhere else";
	if (realpath(getenv("TMPDIR") ?: "/tmp", temporary) && is_within(temporary, point))
		return "a mount here would hide the temporary folder; mount on an empty directory";
	return NULL;
}

static bool check(struct pfs_mount_point *point, const struct pfs_arguments *arguments)
{
	const char *name = arguments->operands[0];
	struct stat status;
	if (!realpath(name, point->path) || stat(point->path, &status) != 0) {
		pfs_complain(name, "%s%s", strerror(errno),
			     errno == ENOTCONN ? "; clear the old mount with fusermount3 -u" : "");
		return false;
	}
	const char *flaw;
	if (!S_ISDIR(status.st_mode))
		flaw = "not a directory; the mount point comes after the capture";
	else if (has_fuse_mount(point->path))
		flaw = "already mounted; unmount it with fusermount3 -u, or use another directory";
	else
		flaw = check_overlap(point->path, arguments);
	if (flaw)
		pfs_complain(name, "%s", flaw);
	return !flaw;
}

/*
 * An unmount returns before its daemon has removed the directory, which would then vanish under the
 * next mount. So the creator holds a lock on it. After a lazy unmount that can last, hence the
 * limit.
 */
static void wait_for_creator(const char *name)
{
	int fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return;
	for (int i = 0; i < PATIENCE_MILLISECONDS; i++) {
		if (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		usleep(1000);
	}
	close(fd);
}

bool pfs_mount_point_init(struct pfs_mount_point *point, const struct pfs_arguments *arguments)
{
	const char *name = arguments->operands[0];
	wait_for_creator(name);
	point->created = mkdir(name, 0777) == 0;
	if (!point->created && errno != EEXIST) {
		pfs_complain(name, "cannot create the mount point: %s", strerror(errno));
		return false;
	}
	if (!check(point, arguments)) {
		if (point->created)
			rmdir(name);
		return false;
	}
	point->lock = point->created ? open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	if (point->lock >= 0)
		flock(point->lock, LOCK_EX | LOCK_NB);
	return true;
}

void pfs_mount_point_deinit(struct pfs_mount_point *point)
{
	if (point->created)
		rmdir(point->path);
	if (point->lock >= 0)
		close(point->lock);
}
