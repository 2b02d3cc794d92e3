#include "cli/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

static bool check_entry(int folder, const char *name, struct pd_job *job)
{
	return faccessat(folder, name, W_OK, 0) == 0 ||
	       pfs_fail(job, PD_IO, "cannot write %s: %s", name, strerror(errno));
}

/** A rename would replace a write-protected capture, which its owner does not want. */
static bool check_writable(const char *capture, struct pd_job *job)
{
	DIR *folder = check_entry(AT_FDCWD, capture, job) ? opendir(capture) : NULL;
	if (!folder)
		return !pfs_failed(job);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type == DT_REG)
			check_entry(dirfd(folder), entry->d_name, job);
	}
	closedir(folder);
	return !pfs_failed(job);
}

bool pfs_may_save(struct pd_capture *capture, const struct pfs_arguments *arguments,
		  struct pd_job *job)
{
	if (arguments->read_only)
		return pfs_fail(job, PD_UNSUPPORTED, "the option ro forbids saves");
	if (arguments->output ||
	    (pd_can_replace(capture, job) && check_writable(arguments->capture_path, job)))
		return true;
	/* A recording that is followed can be saved once it has finished. */
	if (job->error.cause == PD_CHANGED && arguments->follow) {
		job->error.cause = PD_OK;
		if (check_writable(arguments->capture_path, job))
			return true;
	}
	if (job->error.cause != PD_CHANGED)
		pfs_add_to_reason(job, "to save elsewhere, give -o output=PATH");
	return false;
}
