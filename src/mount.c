#include "mount.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "operations.h"

/* A slow stat holds a thread, and blocks others only once all are held. */
enum {
	MAX_THREADS = 128,
	MAX_IDLE_THREADS = 16
};

#define WITHOUT_FUSE "perffs cat and perffs ls work without FUSE"

struct mount_point {
	char path[PATH_MAX];
	bool created;
};

static bool has_fusermount(void)
{
	char folders[4 * PATH_MAX];
	snprintf(folders, sizeof(folders), "/usr/bin:/bin:%s", getenv("PATH") ?: "");
	char *rest = folders;
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		char path[PATH_MAX];
		snprintf(path, sizeof(path), "%s/fusermount3", folder);
		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}

static bool check_fuse(void)
{
	int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	if (device < 0) {
		pfs_complain("/dev/fuse", "%s; %s; " WITHOUT_FUSE, strerror(errno),
			     errno == EACCES
				     ? "it is closed to this user"
				     : "load the fuse module, or give the container the device");
		return false;
	}
	close(device);
	if (has_fusermount())
		return true;
	pfs_complain("fusermount3", "missing or not executable; install fuse3; " WITHOUT_FUSE);
	return false;
}

static bool prepare_mount_point(const char *path, struct mount_point *point)
{
	struct stat status;
	point->created = mkdir(path, 0777) == 0;
	if (!point->created && errno != EEXIST) {
		pfs_complain(path, "cannot create the mount point: %s", strerror(errno));
		return false;
	}
	if (!realpath(path, point->path) || stat(point->path, &status) != 0) {
		pfs_complain(path, "%s%s", strerror(errno),
			     errno == ENOTCONN ? "; clear the old mount with fusermount3 -u" : "");
		return false;
	}
	if (!S_ISDIR(status.st_mode)) {
		pfs_complain(path, "not a directory; the mount point comes after the capture");
		return false;
	}
	return true;
}

/** The tree is dated like the capture, and no more readable than it. */
static void describe_owner(const struct pfs_arguments *arguments, struct stat *owner)
{
	bool known = strcmp(arguments->capture, "-") != 0 && stat(arguments->capture, owner) == 0;
	if (!known || S_ISDIR(owner->st_mode) || S_ISFIFO(owner->st_mode)) {
		owner->st_mode = S_IRUSR;
		owner->st_gid = getgid();
	}
	if (!known)
		clock_gettime(CLOCK_REALTIME, &owner->st_mtim);
	owner->st_uid = getuid();
	owner->st_mode = S_IRUSR | (owner->st_mode & (S_IRGRP | S_IROTH));
}

static struct fuse_session *create_session(const struct pfs_arguments *arguments,
					   struct pfs_filesystem *filesystem)
{
	char name[PATH_MAX];
	snprintf(name, sizeof(name), "fsname=%s", arguments->capture);
	char *options = NULL;
	struct fuse_args args = FUSE_ARGS_INIT(0, NULL);
	bool failed =
		fuse_opt_add_opt(&options, "ro,subtype=perffs,auto_unmount") ||
		fuse_opt_add_opt_escaped(&options, name) ||
		(arguments->allow_others && fuse_opt_add_opt(&options, "default_permissions")) ||
		(arguments->mount_options &&
		 fuse_opt_add_opt(&options, arguments->mount_options)) ||
		fuse_opt_add_arg(&args, "perffs") || fuse_opt_add_arg(&args, "-o") ||
		fuse_opt_add_arg(&args, options);
	struct fuse_session *session =
		failed ? NULL
		       : fuse_session_new(&args, &pfs_operations, sizeof(pfs_operations),
					  filesystem);
	fuse_opt_free_args(&args);
	free(options);
	return session;
}

static bool serve(struct fuse_session *session, bool foreground)
{
	/* A shell starts background jobs with SIGINT ignored, and libfuse would leave it so. */
	signal(SIGINT, SIG_DFL);
	struct fuse_loop_config *config = fuse_loop_cfg_create();
	bool ok =
		config && fuse_set_signal_handlers(session) == 0 && fuse_daemonize(foreground) == 0;
	if (ok) {
		fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
		fuse_loop_cfg_set_idle_threads(config, MAX_IDLE_THREADS);
		/* A positive result is the signal that ended the mount, which is no failure. */
		ok = fuse_session_loop_mt(session, config) >= 0;
	}
	fuse_loop_cfg_destroy(config);
	return ok;
}

int pfs_mount(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	struct mount_point point;
	if (!check_fuse() || !prepare_mount_point(arguments->operands[0], &point))
		return PFS_EXIT_FAILURE;
	struct pfs_filesystem filesystem = { .name = arguments->capture,
					     .lazy_sizes = arguments->lazy_sizes };
	describe_owner(arguments, &filesystem.owner);
	pfs_inodes_init(&filesystem.inodes, pd_root(capture));
	struct fuse_session *session = create_session(arguments, &filesystem);
	filesystem.session = session;
	bool ok = session && fuse_session_mount(session, point.path) == 0;
	if (ok) {
		ok = serve(session, arguments->foreground);
		fuse_session_unmount(session);
		fuse_remove_signal_handlers(session);
	} else {
		pfs_complain(arguments->operands[0], "cannot mount here; " WITHOUT_FUSE);
	}
	if (session)
		fuse_session_destroy(session);
	pfs_inodes_deinit(&filesystem.inodes);
	if (point.created)
		rmdir(point.path);
	return ok ? EXIT_SUCCESS : PFS_EXIT_FAILURE;
}
