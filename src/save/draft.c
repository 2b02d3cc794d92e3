#include "save/draft.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

/* A text up to this size is checked from its start at each write; a longer one as it doubles. */
enum {
	SHORT_TEXT = 64 << 10
};

struct pfs_draft {
	pthread_mutex_t mutex; /* Held throughout each call, a save included. */
	struct pfs_saver *saver;
	const char *name;
	struct pfs_process opener;
	struct pfs_process writer; /* The last one. */
	atomic_bool closed;	   /* By the opener, for good. */

	struct pfs_text text;
	_Atomic uint64_t size; /* Of the text, for stat, which must not wait for a save. */
	size_t checked;	       /* Up to here the text is whole lines that are sound. */
	size_t checked_lines;
	size_t checked_together; /* How much of it the last check from the start took in. */
	size_t settled;		 /* Up to here it is what the capture shows, if only_appended. */
	bool only_appended;
	bool dirty;
	bool emptied; /* At open, which is a change only to a writer that then syncs. */

	struct pfs_version *base;  /* What the text is an edit of. */
	struct pfs_version *saved; /* What the draft last made of the base, or NULL. */

	int failure; /* Of the last save. More text may mend it, unless the draft is doomed. */
	bool doomed;
};

static bool load_text(struct pfs_version *version, const char *name, struct pfs_text *text,
		      struct pd_job *job)
{
	struct pd_node *node = pfs_find(version, name, job);
	return node && pfs_text_load(text, node, job);
}

static bool start(struct pfs_draft *draft, int flags, pid_t thread, struct pd_job *job)
{
	if (!pfs_check_target(draft->saver, job))
		return false;
	draft->opener = pfs_process_of(thread);
	draft->base = pfs_current(&draft->saver->versions);
	draft->emptied = flags & O_TRUNC;
	draft->only_appended = !(flags & O_TRUNC);
	if (!(flags & O_TRUNC) && !load_text(draft->base, draft->name, &draft->text, job))
		return false;
	draft->settled = draft->text.size;
	draft->size = draft->text.size;
	return true;
}

int pfs_draft_create(struct pfs_saver *saver, const char *name, int flags, pid_t thread,
		     struct pfs_draft **draft, struct pd_job *job)
{
	*draft = malloc(sizeof(**draft));
	if (*draft) {
		**draft = (struct pfs_draft){ PTHREAD_MUTEX_INITIALIZER, saver, name };
		if (start(*draft, flags, thread, job))
			return 0;
	}
	pfs_fail_memory(job);
	pfs_draft_destroy(*draft);
	*draft = NULL;
	return pfs_refuse(saver, name, &job->error);
}

void pfs_draft_destroy(struct pfs_draft *draft)
{
	if (!draft)
		return;
	pfs_release(draft->base);
	pfs_release(draft->saved);
	pfs_text_deinit(&draft->text);
	free(draft);
}

static void rebase(struct pfs_draft *draft, struct pfs_version *base)
{
	pfs_retain(base);
	pfs_release(draft->base);
	pfs_release(draft->saved);
	draft->base = base;
	draft->saved = NULL;
}

/** Takes back what the draft has saved. False if it stays, as when another save builds on it. */
static bool roll_back(struct pfs_draft *draft)
{
	/* The request may be cancelled, and this must still be done. */
	struct pd_job job = { 0 };
	pfs_take_turn(draft->saver, &job);
	struct pfs_version *current = pfs_current(&draft->saver->versions);
	struct pd_edits *none = current->serial == draft->saved->serial
					? pd_edits_create(draft->base->capture, &job)
					: NULL;
	struct pfs_version *restored =
		none ? pfs_save(draft->saver, draft->name, none, pfs_now(), &job) : NULL;
	pd_edits_destroy(none);
	pfs_end_turn(draft->saver);
	pfs_release(current);
	if (!restored)
		return false;
	rebase(draft, restored);
	pfs_release(restored);
	/* `settled` no longer marks what the capture has. */
	draft->only_appended = false;
	return true;
}

static void fail(struct pfs_draft *draft, struct pd_job *job)
{
	if (draft->saved && !roll_back(draft))
		pfs_add_to_reason(job, "what was saved earlier through the same open file stays");
	draft->dirty = false;
	draft->failure = pfs_refuse(draft->saver, draft->name, &job->error);
}

static void doom(struct pfs_draft *draft, struct pd_job *job)
{
	draft->doomed = true;
	fail(draft, job);
}

static void forget_checks(struct pfs_draft *draft)
{
	draft->checked = 0;
	draft->checked_lines = 0;
	draft->checked_together = draft->text.size;
}

static void note_change(struct pfs_draft *draft, size_t offset)
{
	if (offset < draft->checked)
		forget_checks(draft);
	if (offset < draft->settled)
		draft->only_appended = false;
	draft->size = draft->text.size;
}

/** Only a check from the first line can tell that lines are out of place. */
static bool check_new_lines(struct pfs_draft *draft, struct pd_job *job)
{
	if (draft->text.size <= SHORT_TEXT || draft->text.size / 2 >= draft->checked_together)
		forget_checks(draft);
	const char *from = draft->text.data + draft->checked;
	const char *last = memrchr(from, '\n', draft->text.size - draft->checked);
	if (!last)
		return true;
	size_t size = (size_t)(last + 1 - from);
	struct pd_node *node = pfs_find(draft->base, draft->name, job);
	if (!node || !pd_check_lines(node, from, size, draft->checked_lines + 1, job))
		return false;
	for (size_t i = 0; i < size; i++)
		draft->checked_lines += from[i] == '\n';
	draft->checked += size;
	return true;
}

static bool put(struct pfs_draft *draft, uint64_t offset, const char *data, size_t size,
		struct pd_job *job)
{
	if (!pfs_check_text_size(offset + size, job))
		return false;
	if (!pfs_text_put(&draft->text, offset, data, size))
		return pfs_fail_memory(job);
	note_change(draft, offset);
	draft->dirty = true;
	/* After a write in the middle comes the rest of an old line, yet to be replaced. */
	bool at_end = offset + size == draft->text.size;
	return !at_end || !memchr(data, '\n', size) || check_new_lines(draft, job);
}

static int unlock(struct pfs_draft *draft, bool tell_any_failure)
{
	int failure = tell_any_failure || draft->doomed ? draft->failure : 0;
	pthread_mutex_unlock(&draft->mutex);
	return failure;
}

int pfs_draft_write(struct pfs_draft *draft, uint64_t offset, const char *data, size_t size,
		    pid_t thread, struct pd_job *job)
{
	pthread_mutex_lock(&draft->mutex);
	if (draft->writer.id != thread)
		draft->writer = pfs_process_of(thread);
	if (offset == PFS_APPEND)
		offset = draft->text.size;
	if (!draft->doomed && !put(draft, offset, data, size, job))
		doom(draft, job);
	return unlock(draft, false);
}

static bool resize(struct pfs_draft *draft, uint64_t size, struct pd_job *job)
{
	if (!pfs_check_text_size(size, job))
		return false;
	draft->dirty |= size != draft->text.size;
	if (!pfs_text_resize(&draft->text, size))
		return pfs_fail_memory(job);
	note_change(draft, size);
	return true;
}

int pfs_draft_truncate(struct pfs_draft *draft, uint64_t size, struct pd_job *job)
{
	pthread_mutex_lock(&draft->mutex);
	if (!draft->doomed && !resize(draft, size, job))
		doom(draft, job);
	return unlock(draft, false);
}

bool pfs_draft_read(struct pfs_draft *draft, uint64_t offset, size_t size, struct pfs_text *copy)
{
	pthread_mutex_lock(&draft->mutex);
	bool ok = pfs_text_slice(&draft->text, offset, size, copy);
	pthread_mutex_unlock(&draft->mutex);
	return ok;
}

uint64_t pfs_draft_size(const struct pfs_draft *draft)
{
	return draft->size;
}

/** Puts the appended lines after a newer text, which the draft takes over. */
static bool move_appended_lines(struct pfs_draft *draft, struct pfs_text *newer, struct pd_job *job)
{
	size_t settled = newer->size;
	size_t size = draft->text.size - draft->settled;
	if (size && !pfs_text_append(newer, draft->text.data + draft->settled, size))
		return pfs_fail_memory(job);
	pfs_text_deinit(&draft->text);
	draft->text = *newer;
	*newer = (struct pfs_text){ 0 };
	draft->settled = 0;
	note_change(draft, 0);
	draft->settled = settled;
	return true;
}

/** Another save came first. Goes on from it if that loses nothing of either. */
static bool catch_up(struct pfs_draft *draft, struct pfs_version *current, struct pd_job *job)
{
	struct pfs_text newer = { 0 };
	struct pfs_text older = { 0 };
	bool ok = load_text(current, draft->name, &newer, job);
	if (ok && draft->only_appended)
		ok = move_appended_lines(draft, &newer, job);
	else if (ok)
		ok = (!draft->saved && load_text(draft->base, draft->name, &older, job) &&
		      pfs_text_equal(&older, &newer)) ||
		     pfs_fail_conflict(job);
	if (ok)
		rebase(draft, current);
	pfs_text_deinit(&newer);
	pfs_text_deinit(&older);
	return ok;
}

static bool save_edits(struct pfs_draft *draft, struct pd_edits *edits, struct pd_job *job)
{
	if (!draft->saved && !pd_edits_change_anything(edits)) {
		/* Any other refusal stays on show: an editor answers it with the old text. */
		pfs_report_unchanged(draft->saver, draft->name, edits, draft->failure);
		return true;
	}
	struct pfs_version *saved = pfs_save(draft->saver, draft->name, edits, pfs_now(), job);
	if (!saved)
		return false;
	pfs_release(draft->saved);
	draft->saved = saved;
	return true;
}

/** Whether the capture now has the text. Its last sync may still have failed. */
static bool save(struct pfs_draft *draft, enum pd_delivery delivery, struct pd_job *job)
{
	if (!pfs_take_turn(draft->saver, job))
		return false;
	struct pfs_version *current = pfs_current(&draft->saver->versions);
	struct pd_edits *edits = NULL;
	if (current->serial == (draft->saved ?: draft->base)->serial ||
	    catch_up(draft, current, job))
		edits = pfs_read_edits(draft->base, draft->name, &draft->text, delivery, job);
	bool ok = edits && save_edits(draft, edits, job);
	pd_edits_destroy(edits);
	pfs_end_turn(draft->saver);
	pfs_release(current);
	return ok;
}

static void commit(struct pfs_draft *draft, enum pd_delivery delivery, struct pd_job *job)
{
	if (!draft->dirty)
		return;
	if (save(draft, delivery, job)) {
		draft->dirty = false;
		draft->failure = pfs_save_errno(&job->error);
		draft->settled = draft->text.size;
	} else {
		draft->doomed |= job->error.cause == PD_CANCELLED;
		fail(draft, job);
	}
}

int pfs_draft_sync(struct pfs_draft *draft, struct pd_job *job)
{
	pthread_mutex_lock(&draft->mutex);
	draft->dirty |= draft->emptied && !draft->doomed;
	draft->emptied = false;
	commit(draft, PD_TEXT_WHOLE, job);
	return unlock(draft, true);
}

void pfs_draft_release(struct pfs_draft *draft)
{
	/* Nobody is left to cancel it. */
	struct pd_job job = { 0 };
	pthread_mutex_lock(&draft->mutex);
	commit(draft, PD_TEXT_STREAMED, &job);
	pthread_mutex_unlock(&draft->mutex);
}

bool pfs_draft_is_sibling(const struct pfs_draft *other, const struct pfs_draft *draft)
{
	return other != draft && !other->closed && strcmp(other->name, draft->name) == 0 &&
	       pfs_same_process(other->opener, draft->opener);
}

static bool child_is_writing(const struct pfs_draft *draft, struct pfs_file_id file)
{
	return !pfs_same_process(draft->writer, draft->opener) &&
	       pfs_count_descriptors(draft->writer.id, file) > 0;
}

int pfs_draft_flush(struct pfs_draft *draft, const struct pfs_closing *closing, struct pd_job *job)
{
	struct pfs_process process = pfs_process_of(closing->thread);
	bool opened = pfs_same_process(process, draft->opener);
	bool last = opened &&
		    pfs_count_descriptors(closing->thread, closing->file) <= closing->siblings;
	pthread_mutex_lock(&draft->mutex);
	bool wrote = pfs_same_process(process, draft->writer);
	if (draft->dirty && (opened || wrote) && pfs_is_being_killed(closing->thread)) {
		pfs_fail(job, PD_CANCELLED, "the writer was killed, so its text may be cut short");
		doom(draft, job);
	} else if (last && !child_is_writing(draft, closing->file)) {
		commit(draft, PD_TEXT_STREAMED, job);
	}
	draft->closed |= last;
	return unlock(draft, opened);
}
