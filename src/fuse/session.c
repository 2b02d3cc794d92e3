#include "fuse/session.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/message.h"

/* A slow request holds a thread. Once all are held, not even an interrupt gets through. */
enum {
	MAX_THREADS = 1024,
	MAX_IDLE_THREADS = 16,
	STANDARD_STREAMS = 3
};

#define WITHOUT_FUSE "perffs cat, ls and write work without FUSE"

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

bool pfs_check_fuse(void)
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

__attribute__((format(printf, 2, 0))) static void log_for_libfuse(enum fuse_log_level level,
								  const char *format, va_list args)
{
	char line[1024];
	vsnprintf(line, sizeof(line), format, args);
	line[strcspn(line, "\n")] = '\0';
	pfs_complain(NULL, "%s", line);
}

static struct fuse_session *create_session(struct pfs_filesystem *filesystem,
					   const struct pfs_arguments *arguments)
{
	char name[PATH_MAX];
	snprintf(name, sizeof(name), "fsname=%s", filesystem->saver.name);
	char *options = NULL;
	struct fuse_args args = FUSE_ARGS_INIT(0, NULL);
	bool failed =
		fuse_opt_add_opt(&options, "subtype=perffs,auto_unmount") ||
		fuse_opt_add_opt_escaped(&options, name) ||
		(filesystem->read_only && fuse_opt_add_opt(&options, "ro")) ||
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

/** Closes what the caller has left open: a pipe among it would not end while the mount lasts. */
static void close_inherited_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		/* All of our own are closed on exec, and none that came through one is. */
		if (fd >= STANDARD_STREAMS && fcntl(fd, F_GETFD) == 0)
			close(fd);
	}
	closedir(directory);
}

/**
 * Mounts with the standard streams led to `log`. fusermount3 says there what went wrong, and it
 * stays for as long as the mount, so it must not hold the caller's streams.
 */
static bool mount_into_log(struct fuse_session *session, const char *mount_point, int log)
{
	int kept[STANDARD_STREAMS];
	for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
		kept[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
		if (kept[fd] >= 0)
			dup2(log, fd);
	}
	bool ok = fuse_session_mount(session, mount_point) == 0;
	for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
		if (kept[fd] >= 0) {
			dup2(kept[fd], fd);
			close(kept[fd]);
		}
	}
	return ok;
}

static void complain_from_log(const char *mount_point, int log)
{
	char text[512] = "";
	if (pread(log, text, sizeof(text) - 1, 0) <= 0)
		snprintf(text, sizeof(text), "no reason given");
	text[strcspn(text, "\n")] = '\0';
	pfs_complain(mount_point, "cannot mount: %s; " WITHOUT_FUSE, text);
}

bool pfs_session_mount(struct pfs_filesystem *filesystem, const char *mount_point,
		       const struct pfs_arguments *arguments)
{
	if (!arguments->foreground)
		close_inherited_descriptors();
	int log = memfd_create("fusermount3", MFD_CLOEXEC);
	struct fuse_session *session = log < 0 ? NULL : create_session(filesystem, arguments);
	if (!session) {
		pfs_complain(mount_point, "cannot mount: %s", strerror(errno));
	} else if (mount_into_log(session, mount_point, log)) {
		struct pfs_file_id root = { 0 };
		pfs_identify(AT_FDCWD, mount_point, &root);
		filesystem->device = root.device;
		filesystem->session = session;
	} else {
		complain_from_log(mount_point, log);
		fuse_session_destroy(session);
	}
	if (log >= 0)
		close(log);
	return filesystem->session;
}

static bool run_loop(struct fuse_session *session)
{
	struct fuse_loop_config *config = fuse_loop_cfg_create();
	if (!config) {
		pfs_complain(NULL, "out of memory");
		return false;
	}
	fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
	fuse_loop_cfg_set_idle_threads(config, MAX_IDLE_THREADS);
	int result = fuse_session_loop_mt(session, config);
	fuse_loop_cfg_destroy(config);
	/* A positive result is the signal that ended the mount, which is no failure. */
	if (result < 0)
		pfs_complain("/dev/fuse", "the mount has ended: %s", strerror(-result));
	return result >= 0;
}

bool pfs_session_serve(struct fuse_session *session, bool foreground)
{
	/* A shell starts background jobs with SIGINT ignored, and libfuse would leave it so. */
	signal(SIGINT, SIG_DFL);
	fuse_set_log_func(log_for_libfuse);
	bool ok = fuse_set_signal_handlers(session) == 0 && fuse_daemonize(foreground) == 0;
	if (ok && !foreground)
		pfs_complain_to_syslog();
	ok = ok && run_loop(session);
	fuse_session_unmount(session);
	fuse_remove_signal_handlers(session);
	fuse_session_destroy(session);
	return ok;
}
