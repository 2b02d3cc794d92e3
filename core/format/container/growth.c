#include "format/container/growth.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "format/container/notes.h"

/** The kernel refuses a read lease while anyone, in any container, may write to the file. */
static bool has_writer(int fd, bool if_unknown)
{
	/* Should someone open it this instant, the signal must be one that is ignored. */
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY || fcntl(fd, F_SETSIG, SIGURG) != 0)
		return if_unknown;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
		return errno == EAGAIN || if_unknown;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

bool pd_has_recorder(const struct pd_capture *capture, bool if_unknown)
{
	const struct pd_header *header = &capture->header;
	if (!header->unfinished && !header->cut && header->form != PD_FORM_PIPE)
		return false;
	pd_each(part, &capture->parts) {
		if (S_ISREG(part->status.st_mode) && has_writer(part->source.fd, if_unknown))
			return true;
	}
	return false;
}

bool pd_has_grown_into(const struct pd_capture *older, const struct pd_capture *newer)
{
	if (older->parts.count != newer->parts.count)
		return false;
	for (size_t i = 0; i < older->parts.count; i++) {
		const struct pd_part *before = &older->parts.items[i];
		const struct pd_part *now = &newer->parts.items[i];
		struct pd_error overwritten = { 0 };
		if (!pd_same_file(&before->status, &now->status) ||
		    now->source.size < before->source.size ||
		    now->records.offset != before->records.offset ||
		    !pd_source_read(&before->source, 0, NULL, 0, &overwritten))
			return false;
	}
	return true;
}

bool pd_reads_alike(const struct pd_capture *older, const struct pd_capture *newer)
{
	if (older->events.count_at_open != newer->events.count_at_open ||
	    older->events.by_id.entries.count != newer->events.by_id.entries.count ||
	    older->header.legacy_pipe != newer->header.legacy_pipe)
		return false;
	for (size_t i = 0; i < older->events.count_at_open; i++) {
		const struct pd_event *before = older->events.list[i];
		const struct pd_event *now = newer->events.list[i];
		if (!pd_bytes_equal(before->name, now->name) ||
		    !pd_bytes_equal(before->attr.bytes, now->attr.bytes))
			return false;
	}
	for (size_t i = 0; i < PD_FEATURE_COUNT; i++) {
		const struct pd_feature *before = &older->features[i];
		const struct pd_feature *now = &newer->features[i];
		if (before->present != now->present || before->offset != now->offset)
			return false;
	}
	return true;
}

/** What the index has met since the opening lives in the capture, and cannot be handed on. */
static bool has_late_metadata(const struct pd_capture *capture)
{
	for (size_t i = 0; i < PD_FEATURE_COUNT; i++) {
		if (capture->late_features[i].present)
			return true;
	}
	return capture->events.count > capture->events.count_at_open ||
	       capture->events.late_by_id.entries.count;
}

static bool can_take_over(const struct pd_capture *newer, const struct pd_capture *older)
{
	const struct pd_bookmark *bookmarks = older->index.bookmarks;
	if (!bookmarks || has_late_metadata(older))
		return false;
	for (size_t i = 0; i < newer->parts.count; i++) {
		struct pd_extent records = newer->parts.items[i].records;
		if (bookmarks[i].stream.walker.offset > records.offset + records.size)
			return false;
	}
	return true;
}

static bool is_about_header(const struct pd_problem *problem)
{
	return strcmp(problem->area, "header") == 0;
}

static bool copy_problems(struct pd_problems *to, const struct pd_problems *from,
			  struct pd_error *err)
{
	size_t own = 0;
	pd_each(problem, &to->kept) {
		if (is_about_header(problem))
			to->kept.items[own++] = *problem;
	}
	to->kept.count = own;
	to->dropped = from->dropped;
	to->skipped_bytes = from->skipped_bytes;
	pd_each(problem, &from->kept) {
		if (!is_about_header(problem) && !pd_push(&to->kept, *problem, err))
			return false;
	}
	return true;
}

static bool copy_counts(struct pd_capture *newer, const struct pd_capture *older,
			struct pd_error *err)
{
	for (size_t i = 0; i < older->events.count; i++) {
		const struct pd_event *before = older->events.list[i];
		struct pd_event *now = newer->events.list[i];
		now->samples = before->samples;
		now->lost_samples = before->lost_samples;
		now->throttles = before->throttles;
	}
	struct pd_index *index = &newer->index;
	index->totals = older->index.totals;
	memset(&index->totals.types, 0, sizeof(index->totals.types));
	pd_each(tally, &older->index.totals.types) {
		struct pd_type_count *copy =
			pd_tally_for(index, &(struct pd_record){ .type = tally->type }, err);
		if (!copy)
			return false;
		*copy = *tally;
	}
	return true;
}

static bool copy_blocks(struct pd_index *to, const struct pd_index *from, struct pd_error *err)
{
	to->types_seen = from->types_seen;
	pd_each(block, &from->blocks) {
		if (!pd_push(&to->blocks, *block, err))
			return false;
	}
	/* The older capture reads no further than it has written, so the two can share the file. */
	const struct pd_spool *spool = &from->spill.spool;
	if (!spool->has_file)
		return true;
	int fd = fcntl(spool->source.fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return pd_fail_errno(err, "cannot share a temporary file");
	to->spill.spool = *spool;
	to->spill.spool.source.fd = fd;
	return true;
}

bool pd_take_over_index(struct pd_capture *newer, struct pd_capture *older, struct pd_job *job)
{
	if (!pd_index_finish(older, job) || !pd_gate_enter(&older->index.gate, job))
		return false;
	struct pd_error *err = &job->error;
	struct pd_index *index = &newer->index;
	bool ok = can_take_over(newer, older);
	if (ok) {
		pd_index_deinit(index);
		pd_index_init(index);
		ok = copy_problems(&newer->problems, &older->problems, err) &&
		     copy_counts(newer, older, err) && copy_blocks(index, &older->index, err);
	}
	if (ok) {
		index->bookmarks = older->index.bookmarks;
		index->bookmark_count = older->index.bookmark_count;
		older->index.bookmarks = NULL;
		older->index.bookmark_count = 0;
	}
	pd_gate_leave(&older->index.gate);
	return ok;
}
