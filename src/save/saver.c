#include "save/saver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"

enum {
	POLL_NANOSECONDS = 50 * 1000 * 1000,
	SECOND = 1000 * 1000 * 1000
};

bool pfs_take_turn(struct pfs_saver *saver, struct pd_job *job)
{
	do {
		struct timespec until;
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += POLL_NANOSECONDS;
		until.tv_sec += until.tv_nsec / SECOND;
		until.tv_nsec %= SECOND;
		if (pthread_mutex_timedlock(&saver->turn, &until) == 0)
			return true;
	} while (!job->cancelled || !job->cancelled(job->context));
	return pfs_fail(job, PD_CANCELLED, "interrupted while it waited for another save");
}

void pfs_end_turn(struct pfs_saver *saver)
{
	pthread_mutex_unlock(&saver->turn);
}

static bool check_finished(const struct pfs_version *version, struct pd_job *job)
{
	return !pd_is_recording(version->capture) ||
	       pfs_fail(job, PD_CHANGED,
			"the capture is still being recorded; save once the recorder has finished");
}

bool pfs_check_target(struct pfs_saver *saver, struct pd_job *job)
{
	if (!pfs_take_turn(saver, job))
		return false;
	struct pfs_version *current = pfs_current(&saver->versions);
	bool ok = check_finished(current, job) &&
		  (saver->output || pd_can_replace(current->capture, job));
	pfs_release(current);
	pfs_end_turn(saver);
	return ok;
}

struct pd_edits *pfs_read_edits(struct pfs_version *base, const char *name,
				const struct pfs_text *text, enum pd_delivery delivery,
				struct pd_job *job)
{
	struct pd_node *node = pfs_find(base, name, job);
	struct pd_edits *edits = node ? pd_edits_create(base->capture, job) : NULL;
	if (edits && pd_edits_read_saved(edits, node, text->data ?: "", text->size, delivery, job))
		return edits;
	pd_edits_destroy(edits);
	return NULL;
}

void pfs_report_unchanged(struct pfs_saver *saver, const char *name, struct pd_edits *edits,
			  bool in_any_case)
{
	struct pd_job job = { 0 };
	const char *notes = pfs_notes_of(edits, &job);
	if (*notes || in_any_case)
		pfs_report(&saver->last_save, notes, "unchanged: %s", name);
}

/** `error` holds the failure of the last sync, if any. */
static void report_saved(struct pfs_saver *saver, const char *name, struct pd_edits *edits,
			 const struct pd_error *error)
{
	/* The save stands, whatever becomes of the request. */
	struct pd_job job = { 0 };
	const char *details =
		pd_edits_report(edits, &job) ?: "note: no memory to list the changes\n";
	char *with_warning = NULL;
	if (error->cause != PD_OK) {
		pfs_complain(saver->name, "%s: %s", name, error->message);
		if (asprintf(&with_warning, "warning: %s\n%s", error->message, details) < 0)
			with_warning = NULL;
	}
	pfs_report(&saver->last_save, with_warning ?: details, "saved: %s to %s", name,
		   saver->output ?: saver->name);
	free(with_warning);
}

struct pfs_version *pfs_save(struct pfs_saver *saver, const char *name, struct pd_edits *edits,
			     struct timespec time, struct pd_job *job)
{
	struct pfs_version *next = pfs_version_create();
	if (!next) {
		pfs_fail_memory(job);
		return NULL;
	}
	struct pfs_version *current = pfs_current(&saver->versions);
	struct pd_save_options options = { .output = saver->output,
					   .on_disk = current->capture,
					   .backup = saver->backup,
					   .unsynced = &next->capture };
	struct pd_capture *saved = pd_save(edits, &options, job);
	pfs_release(current);
	if (saved)
		next->capture = saved;
	if (!next->capture) {
		pfs_release(next);
		return NULL;
	}
	saver->backup = false;
	pfs_publish(&saver->versions, next, time, false);
	report_saved(saver, name, edits, &job->error);
	return next;
}

bool pfs_fail_conflict(struct pd_job *job)
{
	return pfs_fail(job, PD_CHANGED,
			"another save came first, and this one would undo it; make the edit again");
}

int pfs_save_text(struct pfs_saver *saver, const char *name, const struct pfs_text *text,
		  uint64_t seen, struct timespec time, struct pd_job *job)
{
	if (!pfs_check_text_size(text->size, job) || !pfs_take_turn(saver, job))
		return pfs_refuse(saver, name, &job->error);
	struct pfs_version *current = pfs_current(&saver->versions);
	struct pfs_version *saved = NULL;
	struct pd_edits *edits = NULL;
	if (check_finished(current, job) &&
	    (!seen || seen == current->serial || pfs_fail_conflict(job)))
		edits = pfs_read_edits(current, name, text, PD_TEXT_WHOLE, job);
	if (edits && pd_edits_change_anything(edits))
		saved = pfs_save(saver, name, edits, time, job);
	else if (edits)
		pfs_report_unchanged(saver, name, edits, false);
	bool refused = !saved && pfs_failed(job);
	pfs_release(saved);
	pd_edits_destroy(edits);
	pfs_end_turn(saver);
	pfs_release(current);
	return refused ? pfs_refuse(saver, name, &job->error) : pfs_save_errno(&job->error);
}

/* Tools take some values for success or for advice: emacs ignores EINVAL, and mv acts on EXDEV. */
int pfs_save_errno(const struct pd_error *error)
{
	static const int telling[] = { ENOSPC, EDQUOT, EFBIG, EROFS, EACCES, EPERM };
	if (error->cause == PD_OK)
		return 0;
	if (error->cause == PD_INVALID)
		return EBADMSG;
	if (error->cause == PD_CHANGED)
		return ESTALE;
	if (error->cause == PD_NO_MEMORY)
		return ENOMEM;
	if (error->cause == PD_CANCELLED)
		return ECANCELED;
	for (size_t i = 0; i < sizeof(telling) / sizeof(*telling); i++) {
		if (error->os_error == telling[i])
			return telling[i];
	}
	return EIO;
}

int pfs_refuse(struct pfs_saver *saver, const char *name, const struct pd_error *error)
{
	struct pfs_reason reason = pfs_reason_of(error);
	pfs_report(&saver->last_save, "", "refused: %s: %s", name, reason.text);
	pfs_complain(saver->name, "%s: refused: %s", name, reason.text);
	return pfs_save_errno(error);
}
