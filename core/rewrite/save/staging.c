#include "rewrite/save/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "rewrite/output.h"

bool pd_staged_init(struct pd_staged *staged, int folder, struct pd_error *err)
{
	*staged = (struct pd_staged){ .folder = folder };
	staged->fd = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	snprintf(staged->path, sizeof(staged->path), "/proc/self/fd/%d", staged->fd);
	if (staged->fd >= 0 && access(staged->path, F_OK) == 0)
		return true;
	if (staged->fd >= 0)
		close(staged->fd);
	unsigned attempt = 0;
	do {
		snprintf(staged->path, sizeof(staged->path), ".perffs-%d-%u", getpid(), attempt++);
		staged->fd =
			openat(folder, staged->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	} while (staged->fd < 0 && errno == EEXIST);
	staged->named = staged->fd >= 0;
	return staged->named ||
	       pd_fail_errno(err, "cannot create a temporary file beside the capture");
}

void pd_staged_deinit(struct pd_staged *staged)
{
	if (staged->named)
		unlinkat(staged->folder, staged->path, 0);
	if (staged->fd >= 0)
		close(staged->fd);
	*staged = (struct pd_staged){ .fd = -1 };
}

bool pd_staged_link(struct pd_staged *staged, int folder, const char *name)
{
	if (linkat(staged->folder, staged->path, folder, name, AT_SYMLINK_FOLLOW) == 0)
		return true;
	/* FAT has no hard links either. */
	if (!staged->named || errno == EEXIST ||
	    renameat2(staged->folder, staged->path, folder, name, RENAME_NOREPLACE) != 0)
		return false;
	staged->named = false;
	return true;
}

bool pd_copy_owner(int from, int to)
{
	struct stat old;
	struct stat now;
	if (fstat(from, &old) != 0 || fstat(to, &now) != 0)
		return false;
	bool group_kept = old.st_gid == now.st_gid || fchown(to, (uid_t)-1, old.st_gid) == 0;
	return (old.st_uid == now.st_uid || fchown(to, old.st_uid, (gid_t)-1) == 0) && group_kept;
}

/** An access list is one of these. As with cp, those that cannot be set are passed over. */
static bool copy_attributes(int from, int to, struct pd_error *err)
{
	char *names = pd_allocate(1, XATTR_LIST_MAX + XATTR_SIZE_MAX, err);
	if (!names)
		return false;
	char *value = names + XATTR_LIST_MAX;
	/* What the new file has inherited from its folder could let in more readers. */
	fremovexattr(to, "system.posix_acl_access");
	ssize_t size = flistxattr(from, names, XATTR_LIST_MAX);
	for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
		ssize_t length = fgetxattr(from, names + at, value, XATTR_SIZE_MAX);
		if (length >= 0)
			fsetxattr(to, names + at, value, (size_t)length, 0);
	}
	free(names);
	return true;
}

/** What was granted for one owner or group must not pass to another. */
static mode_t mode_for(const struct stat *old, const struct stat *now)
{
	mode_t mode = old->st_mode & ALLPERMS;
	if (old->st_uid != now->st_uid)
		mode &= ~(mode_t)S_ISUID;
	if (old->st_gid != now->st_gid)
		mode &= ~(mode_t)(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;
	return mode;
}

bool pd_copy_mode(int from, int to, struct pd_error *err)
{
	struct stat old;
	struct stat now;
	if (!copy_attributes(from, to, err))
		return false;
	if (fstat(from, &old) != 0 || fstat(to, &now) != 0 ||
	    ((now.st_mode & ALLPERMS) != mode_for(&old, &now) &&
	     fchmod(to, mode_for(&old, &now)) != 0))
		return pd_fail_errno(err, "cannot set the new file's mode");
	return true;
}

static bool copy_file(int from, int to_folder, const char *to, struct pd_job *job)
{
	struct stat status;
	struct pd_staged staged;
	if (fstat(from, &status) != 0)
		return pd_fail_errno(&job->error, "cannot make %s", to);
	if (!pd_staged_init(&staged, to_folder, &job->error))
		return false;
	struct pd_source source = { .fd = from, .size = (uint64_t)status.st_size };
	struct pd_output output = { job, staged.fd, .durable = true };
	bool ok = pd_output_copy(&output, &source, (struct pd_extent){ 0, source.size }) &&
		  pd_output_flush(&output);
	pd_copy_owner(from, staged.fd);
	ok = ok && pd_copy_mode(from, staged.fd, &job->error);
	if (ok && (fsync(staged.fd) != 0 || !pd_staged_link(&staged, to_folder, to)))
		ok = pd_fail_errno(&job->error, "cannot make %s", to);
	pd_output_deinit(&output);
	pd_staged_deinit(&staged);
	return ok;
}

bool pd_link_or_copy(int from_folder, const char *from, int to_folder, const char *to,
		     struct pd_job *job)
{
	if (linkat(from_folder, from, to_folder, to, 0) == 0)
		return true;
	int fd = errno == EEXIST ? -1
				 : openat(from_folder, from,
					  O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	if (fd < 0)
		return pd_fail_errno(&job->error, "cannot make %s", to);
	bool ok = copy_file(fd, to_folder, to, job);
	close(fd);
	return ok;
}
