#include "rewrite/save/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "rewrite/save/staging.h"

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool is_mount_point(int parent, const char *name)
{
	struct statx status;
	return statx(parent, name, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
	       status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

int pd_make_folder(int parent, const char *name, struct pd_error *err)
{
	int folder = mkdirat(parent, name, 0700) == 0 ? open_folder(parent, name) : -1;
	if (folder < 0)
		pd_fail_errno(err, "cannot create the folder %s", name);
	return folder;
}

static bool copy_folder(int from, int to, const char *name, bool replaces, struct pd_job *job)
{
	int old = open_folder(from, name);
	if (old < 0)
		return pd_fail_errno(&job->error, "cannot open %s", name);
	int copy = pd_make_folder(to, name, &job->error);
	bool ok = copy >= 0 && pd_fill_folder(old, copy, replaces, job);
	if (copy >= 0)
		close(copy);
	close(old);
	return ok;
}

static bool copy_link(int from, int to, const char *name, struct pd_error *err)
{
	char target[PATH_MAX] = "";
	return (readlinkat(from, name, target, sizeof(target) - 1) > 0 &&
		symlinkat(target, to, name) == 0) ||
	       pd_fail_errno(err, "cannot copy the link %s", name);
}

static bool copy_entry(int from, int to, const char *name, bool replaces, struct pd_job *job)
{
	struct stat status;
	if (replaces && is_mount_point(from, name))
		return pd_fail(&job->error, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "cannot replace the capture's folder: %s is a mount point", name);
	if (fstatat(to, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return pd_fail_errno(&job->error, "cannot look at %s", name);
	if (S_ISDIR(status.st_mode))
		return copy_folder(from, to, name, replaces, job);
	if (S_ISLNK(status.st_mode))
		return copy_link(from, to, name, &job->error);
	return pd_link_or_copy(from, name, to, name, job);
}

static bool copy_entries(int from, int to, bool replaces, struct pd_job *job)
{
	struct dirent **entries;
	int count = scandirat(from, ".", &entries, is_child, NULL);
	if (count < 0)
		return pd_fail_errno(&job->error, "cannot list the capture's folder");
	for (int i = 0; i < count; i++) {
		if (pd_keep_going(job))
			copy_entry(from, to, entries[i]->d_name, replaces, job);
		free(entries[i]);
	}
	free(entries);
	if (replaces)
		pd_copy_owner(from, to);
	return !pd_failed(&job->error) && pd_copy_mode(from, to, &job->error);
}

bool pd_fill_folder(int from, int to, bool replaces, struct pd_job *job)
{
	return (from < 0 || copy_entries(from, to, replaces, job)) &&
	       (fsync(to) == 0 || pd_fail_errno(&job->error, "cannot sync the new folder"));
}

void pd_remove_all(int parent, const char *name)
{
	int folder = is_mount_point(parent, name) ? -1 : open_folder(parent, name);
	if (folder < 0) {
		unlinkat(parent, name, 0);
		return;
	}
	struct dirent **entries = NULL;
	fchmod(folder, 0700);
	int count = scandirat(folder, ".", &entries, is_child, NULL);
	for (int i = 0; i < count; i++) {
		pd_remove_all(folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	close(folder);
	unlinkat(parent, name, AT_REMOVEDIR);
}
