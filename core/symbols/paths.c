#include "symbols/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40,
	OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
};

/** Running out of something must not pass for a missing file: that answer would be kept. */
static bool check_resources(const char *path, struct pd_error *err)
{
	return (errno != EMFILE && errno != ENFILE && errno != ENOMEM) ||
	       pd_fail_errno(err, "%s", path);
}

bool pd_opener_init(struct pd_opener *opener, struct pd_error *err)
{
	static const char list[] = "/proc/self/mounts";
	FILE *mounts = setmntent(list, "re");
	if (!mounts)
		return check_resources(list, err);
	struct mntent mount;
	char line[8 * PATH_MAX]; /* Two paths, in which a byte can take four. */
	while (!pd_failed(err) && getmntent_r(mounts, &mount, line, sizeof(line))) {
		if (strcmp(mount.mnt_type, "fuse.perffs") == 0)
			pd_names_add(&opener->mounts, pd_bytes_of(mount.mnt_dir), err);
	}
	endmntent(mounts);
	return !pd_failed(err);
}

void pd_opener_deinit(struct pd_opener *opener)
{
	pd_names_deinit(&opener->mounts);
}

/** realpath(), one name at a time, so that it can stop before a mount. */
struct path_walk {
	char done[PATH_MAX]; /* Has no links; empty for the root. */
	size_t size;
	char rest[PATH_MAX];
	const char *next;
	unsigned links;
};

static void leave_name(struct path_walk *walk)
{
	while (walk->size && walk->done[--walk->size] != '/')
		continue;
	walk->done[walk->size] = '\0';
}

static bool follow_if_link(struct path_walk *walk)
{
	char target[PATH_MAX];
	ssize_t size = readlink(walk->done, target, sizeof(target));
	if (size <= 0)
		return errno == EINVAL;
	size_t rest_size = strlen(walk->next) + 1;
	if (++walk->links > MAX_LINKS || (size_t)size + rest_size > sizeof(walk->rest))
		return false;
	memmove(walk->rest + size, walk->next, rest_size);
	memcpy(walk->rest, target, (size_t)size);
	walk->next = walk->rest;
	if (target[0] == '/')
		walk->size = 0;
	leave_name(walk);
	return true;
}

static bool enter_name(const struct pd_opener *opener, struct path_walk *walk, struct pd_bytes name)
{
	if (name.size == 0 || pd_bytes_equal(name, pd_bytes_of(".")))
		return true;
	if (pd_bytes_equal(name, pd_bytes_of(".."))) {
		leave_name(walk);
		return true;
	}
	if (walk->size + name.size + 2 > sizeof(walk->done))
		return false;
	walk->done[walk->size++] = '/';
	memcpy(walk->done + walk->size, name.data, name.size);
	walk->size += name.size;
	walk->done[walk->size] = '\0';
	return pd_names_find(&opener->mounts, pd_bytes_of(walk->done)) == PD_NO_NAME &&
	       follow_if_link(walk);
}

/** Most places of a search are empty, and one call that enters no mount can tell that. */
static bool is_surely_missing(const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_XDEV };
	long fd = syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	if (fd < 0)
		return errno == ENOENT;
	close((int)fd);
	return false;
}

static bool walk_path(const struct pd_opener *opener, struct path_walk *walk, const char *path)
{
	size_t size = strlen(path) + 1;
	if (path[0] != '/' || size > sizeof(walk->rest) || is_surely_missing(path))
		return false;
	walk->next = memcpy(walk->rest, path, size);
	walk->done[0] = '\0';
	walk->size = 0;
	walk->links = 0;
	while (*walk->next) {
		walk->next += strspn(walk->next, "/");
		struct pd_bytes name = { (const uint8_t *)walk->next, strcspn(walk->next, "/") };
		walk->next += name.size;
		if (!enter_name(opener, walk, name))
			return false;
	}
	return true;
}

bool pd_path_exists(const struct pd_opener *opener, const char *path)
{
	struct path_walk walk;
	return walk_path(opener, &walk, path);
}

/** Files that the kernel makes up look regular, but reading one can block or consume something. */
static bool is_stored_file(const char *path, struct stat *status)
{
	struct statfs system;
	return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0 &&
	       statfs(path, &system) == 0 && system.f_type != PROC_SUPER_MAGIC &&
	       system.f_type != SYSFS_MAGIC;
}

int pd_open_regular(const struct pd_opener *opener, const char *path, struct stat *status,
		    struct pd_error *err)
{
	struct path_walk walk;
	if (!walk_path(opener, &walk, path) || !is_stored_file(walk.done, status))
		return -1;
	int fd = open(walk.done, OPEN_FLAGS | O_NOFOLLOW);
	if (fd < 0) {
		check_resources(path, err);
		return -1;
	}
	if (fstat(fd, status) == 0 && S_ISREG(status->st_mode))
		return fd;
	close(fd);
	return -1;
}

int pd_open_below(const struct pd_opener *opener, const char *root, const char *path,
		  struct stat *status, struct pd_error *err)
{
	/* A new mount namespace starts with our mounts in it. */
	pd_each(mount, &opener->mounts.list) {
		if (pd_starts_with(pd_bytes_of(path), (const char *)mount->data))
			return -1;
	}
	if (path[0] != '/' || strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../"))
		return -1;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
	int folder = open(root, O_PATH | O_CLOEXEC);
	long found = folder < 0 ? -1 : syscall(SYS_openat2, folder, path, &how, sizeof(how));
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%ld", found);
	int fd = -1;
	if (found < 0)
		check_resources(path, err);
	else if (is_stored_file(link, status))
		fd = pd_open_kernel_file(link, err);
	if (found >= 0)
		close((int)found);
	if (folder >= 0)
		close(folder);
	return fd;
}

int pd_open_kernel_file(const char *path, struct pd_error *err)
{
	int fd = open(path, OPEN_FLAGS);
	if (fd < 0)
		check_resources(path, err);
	return fd;
}
