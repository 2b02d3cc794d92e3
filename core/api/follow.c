/* Opening a capture again: as its recording is now, or as it was. */
#include <errno.h>
#include <stdio.h>

#include "api/twin.h"
#include "format/analysis.h"
#include "format/container/growth.h"
#include "symbols/store.h"
#include "view/growth.h"

bool pd_is_recording(const struct pd_capture *capture)
{
	return capture->recording;
}

/** Whether the capture's path leads to a file or folder. *replaced says whether to another one. */
static bool look_at_path(const struct pd_capture *capture, bool *replaced)
{
	const struct pd_part *first = &capture->parts.items[0];
	char path[PATH_MAX + sizeof(first->name)];
	struct stat status;
	snprintf(path, sizeof(path), "%s%s%s", capture->path ?: "", *first->name ? "/" : "",
		 first->name);
	bool exists = capture->path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
	*replaced = exists && !pd_same_file(&status, &first->status);
	return exists;
}

static bool has_changed(const struct pd_capture *capture)
{
	if (capture->options.follow != PD_FOLLOW_ON)
		return true;
	pd_each(part, &capture->parts) {
		struct stat now;
		if (fstat(part->source.fd, &now) != 0 || !pd_same_content(&now, &part->status))
			return true;
	}
	return capture->recording && !pd_has_recorder(capture, true);
}

/** A file that is no capture is no failure: its recorder may have only just begun. */
static struct pd_capture *reopen(const struct pd_capture *capture, bool by_path,
				 enum pd_following follow, struct pd_job *job)
{
	struct pd_options options = capture->options;
	struct pd_job own = { .cancelled = job->cancelled, .context = job->context };
	options.follow = follow;
	struct pd_capture *newer =
		by_path ? pd_open(capture->path, &options, &own)
			: pd_open_fd(capture->parts.items[0].source.fd, &options, &own);
	if (!newer) {
		if (own.error.cause != PD_CHANGED && own.error.os_error != ENOENT)
			pd_pass_on_failure(&job->error, &own.error);
		return NULL;
	}
	if (by_path || !capture->path || (newer->path = strdup(capture->path)))
		return newer;
	pd_fail_memory(&job->error);
	pd_close(newer);
	return NULL;
}

static struct pd_capture *open_next(const struct pd_capture *capture, struct pd_job *job)
{
	bool replaced;
	bool has_path = look_at_path(capture, &replaced);
	bool is_folder = capture->header.form == PD_FORM_DIRECTORY;
	if (!S_ISREG(capture->parts.items[0].status.st_mode) || (is_folder && !has_path) ||
	    (!replaced && !has_changed(capture)))
		return NULL;
	bool was_recording = capture->recording && capture->options.follow == PD_FOLLOW_ON;
	/* A file's last records come first, should the next recording have begun by now. */
	bool by_path = is_folder || (replaced && !was_recording);
	if (replaced && !by_path)
		return reopen(capture, false, PD_FOLLOW_LAST, job);
	struct pd_capture *newer = reopen(capture, by_path, PD_FOLLOW_ON, job);
	if (!newer || !was_recording || newer->recording || !pd_has_grown_into(capture, newer))
		return newer;
	pd_close(newer);
	return reopen(capture, by_path, PD_FOLLOW_LAST, job);
}

/** Hands on what the older capture has worked out. Closes the newer on failure. */
static struct pd_capture *succeed(struct pd_capture *older, struct pd_capture *newer,
				  bool *continues, struct pd_job *job)
{
	*continues = newer && pd_has_grown_into(older, newer) && pd_reads_alike(older, newer);
	if (!*continues)
		return newer;
	bool took_over = older->recording && newer->recording &&
			 pd_take_over_index(newer, older, job) &&
			 pd_take_over_sizes(newer, older, job);
	if (took_over && !pd_symbol_store_is_mostly_stale(older, job)) {
		pd_analyses_release(newer->shared_analyses);
		newer->shared_analyses = pd_analyses_retain(older->shared_analyses);
	}
	/* A new index has a directory's files one after another, and not as their records came. */
	*continues = took_over || older->parts.count == 1;
	if (!pd_failed(&job->error))
		return newer;
	pd_close(newer);
	return NULL;
}

struct pd_capture *pd_follow(struct pd_capture *capture, bool *continues, struct pd_job *job)
{
	return succeed(capture, open_next(capture, job), continues, job);
}

struct pd_capture *pd_renew(struct pd_capture *capture, bool *continues, struct pd_job *job)
{
	/* The recorder may have finished by now, which is for pd_follow() to find. */
	struct pd_options options = capture->options;
	options.follow = capture->recording ? PD_FOLLOW_LAST : PD_FOLLOW_OFF;
	struct pd_capture *twin = pd_open_twin(capture, &options, job);
	if (twin)
		twin->options.follow = capture->options.follow;
	return succeed(capture, twin, continues, job);
}
