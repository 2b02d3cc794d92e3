#include "rewrite/save/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
	LOCK_POLL_MILLISECONDS = 10,
	LOCK_SECONDS = 30
};

static bool fail_changed(struct pd_error *err)
{
	return pd_fail(
		err, PD_CHANGED, PD_NO_OFFSET,
		"the capture has changed on disk since it was opened; open or mount it again");
}

bool pd_check_intact(const struct pd_capture *capture, struct pd_error *err)
{
	if (capture->recording || pd_has_recorder(capture, false))
		return pd_fail(
			err, PD_CHANGED, PD_NO_OFFSET,
			"the capture is still being recorded; stop the recorder, then open or "
			"mount it again");
	pd_each(part, &capture->parts) {
		struct stat now;
		if (!S_ISREG(part->status.st_mode))
			continue;
		if (fstat(part->source.fd, &now) != 0)
			return pd_fail_errno(err, "cannot look at the capture");
		if (!pd_same_content(&now, &part->status))
			return fail_changed(err);
	}
	return true;
}

bool pd_check_in_place(const struct pd_capture *capture, struct pd_error *err)
{
	if (!pd_check_intact(capture, err))
		return false;
	pd_each(part, &capture->parts) {
		char path[PATH_MAX + sizeof(part->name)];
		struct stat now;
		snprintf(path, sizeof(path), "%s%s%s", capture->path, *part->name ? "/" : "",
			 part->name);
		if (stat(path, &now) != 0 || !pd_same_content(&now, &part->status))
			return fail_changed(err);
	}
	return true;
}

bool pd_check_replaceable(const char *path, struct pd_error *err)
{
	char copy[PATH_MAX];
	snprintf(copy, sizeof(copy), "%s", path);
	const char *folder = dirname(copy);
	struct stat folder_status;
	if (stat(folder, &folder_status) != 0 ||
	    faccessat(AT_FDCWD, folder, R_OK | W_OK | X_OK, AT_EACCESS) != 0)
		return pd_fail_errno(err, "cannot write in the folder %s", folder);
	struct statx status;
	if (statx(AT_FDCWD, path, 0, STATX_UID, &status) != 0)
		return true;
	uid_t user = geteuid();
	errno = EPERM;
	if (folder_status.st_mode & S_ISVTX && user != 0 && user != status.stx_uid &&
	    user != folder_status.st_uid)
		return pd_fail_errno(err, "cannot replace another user's file in the folder %s",
				     folder);
	if (status.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
		return pd_fail_errno(err, "cannot replace a file that is immutable or append-only");
	errno = EBUSY;
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return pd_fail_errno(err, "cannot replace a mount point");
	return true;
}

bool pd_can_replace(struct pd_capture *capture, struct pd_job *job)
{
	if (!capture->path || !S_ISREG(capture->parts.items[0].status.st_mode))
		return pd_fail(
			&job->error, PD_UNSUPPORTED, PD_NO_OFFSET,
			"the capture was read from a stream, so there is no file to replace");
	return pd_check_replaceable(capture->path, &job->error) &&
	       pd_check_in_place(capture, &job->error);
}

static bool wait_for_lock(int *lock, int folder, struct pd_job *job)
{
	bool on_folder = false;
	for (int waited = 0; flock(*lock, LOCK_EX | LOCK_NB) != 0;
	     waited += LOCK_POLL_MILLISECONDS) {
		/* NFS locks only files that are open for writing, and folders within one machine.
		 */
		if (errno != EWOULDBLOCK && !on_folder) {
			close(*lock);
			*lock = openat(folder, ".", O_RDONLY | O_CLOEXEC);
			on_folder = true;
		} else if (errno != EWOULDBLOCK || waited >= 1000 * LOCK_SECONDS) {
			return pd_fail_errno(&job->error, "cannot lock the capture");
		}
		poll(NULL, 0, LOCK_POLL_MILLISECONDS);
		if (!pd_keep_going(job))
			return false;
	}
	return true;
}

bool pd_lock_path(const char *path, int folder, int *lock, struct pd_job *job)
{
	for (;;) {
		struct stat opened;
		struct stat now;
		*lock = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (*lock < 0 || fstat(*lock, &opened) != 0)
			return errno == ENOENT ||
			       pd_fail_errno(&job->error, "cannot open %s", path);
		if (!wait_for_lock(lock, folder, job))
			return false;
		if (stat(path, &now) == 0 && pd_same_file(&now, &opened))
			return true;
		close(*lock);
	}
}
