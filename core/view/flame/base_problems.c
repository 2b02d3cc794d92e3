/* The lines in `problems` on what keeps a diff from being made, or from being true. */
#include "profile/hit_binaries.h"
#include "view/flame/base.h"
#include "view/flame/flame.h"
#include "view/problems.h"

static bool report_if_missing(struct pd_chunk *chunk, const char *subject,
			      const struct pd_error *problem)
{
	if (problem->cause != PD_NOT_FOUND)
		return pd_fail_with(&chunk->job->error, problem);
	pd_report(chunk, "base", subject, 0, problem);
	return true;
}

static int compare_hits(const void *left, const void *right)
{
	const struct pd_hit_binary *a = left;
	const struct pd_hit_binary *b = right;
	return PD_ORDER(b->samples, a->samples)
		       ?: pd_compare_bytes(a->binary->name, b->binary->name);
}

static bool has_changed(const struct pd_binary *binary)
{
	return binary->status == PD_BINARY_MISMATCH || binary->status == PD_BINARY_STALE;
}

static const pd_hit_binaries *hit_binaries_of(struct pd_capture *capture, struct pd_job *job)
{
	const struct pd_query *query = pd_whole_query(capture, job);
	return query ? pd_hit_binaries_of(query, job) : NULL;
}

/** Adds the base name of each binary that has no names. Such code matches itself in a diff. */
static bool list_unnamed(struct pd_capture *capture, struct pd_names *names, struct pd_job *job)
{
	const pd_hit_binaries *hits PD_AUTO_RELEASE = hit_binaries_of(capture, job);
	if (!hits)
		return false;
	pd_each(hit, hits) {
		if (hit->binary && !pd_has_names(hit->binary) &&
		    pd_names_add(names, pd_last_component(hit->binary->name), &job->error) ==
			    PD_NO_NAME)
			return false;
	}
	return true;
}

static bool spoils_diff(const struct pd_binary *binary, const struct pd_names *unnamed_now)
{
	return has_changed(binary) ||
	       (!pd_has_names(binary) &&
		pd_names_find(unnamed_now, pd_last_component(binary->name)) == PD_NO_NAME);
}

/**
 * To rebuild in place or to delete the old build leaves the base without its program. The base has
 * no `profile/binaries` to tell that.
 */
static bool report_unnamed(struct pd_chunk *chunk, struct pd_capture *base)
{
	struct pd_names unnamed_now PD_CLEANUP(pd_names_deinit) = { 0 };
	const pd_hit_binaries *hits PD_AUTO_RELEASE = hit_binaries_of(base, chunk->job);
	if (!hits || !list_unnamed(chunk->capture, &unnamed_now, chunk->job))
		return false;
	pd_hit_binaries unnamed PD_AUTO_FREE = { 0 };
	uint64_t all = 0;
	pd_each(hit, hits) {
		all += hit->samples;
		if (hit->binary && hit->samples && spoils_diff(hit->binary, &unnamed_now) &&
		    !pd_push(&unnamed, *hit, &chunk->job->error))
			return false;
	}
	pd_sort(&unnamed, compare_hits);
	pd_each(hit, &unnamed) {
		struct pd_error problem = { 0 };
		pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"the file %s, so the functions of %" PRIu64 " of the base's %" PRIu64
			" samples have no names to match; put the old file in a symfs= folder",
			has_changed(hit->binary) ? "has changed since the base was recorded"
						 : "or its symbols are missing",
			hit->samples, all);
		pd_report(chunk, "base", (const char *)hit->binary->name.data, 0, &problem);
	}
	return true;
}

bool pd_report_base(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	struct pd_job job = *chunk->job;
	if (!capture->options.base)
		return true;
	struct pd_capture *base = pd_base_of(capture, &job);
	if (!base)
		return report_if_missing(chunk, NULL, &job.error);
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct pd_event *event = capture->events.list[i];
		job = *chunk->job;
		if (event->samples && !pd_base_event_of(chunk->query, i, &job) &&
		    !report_if_missing(chunk, (const char *)event->name.data, &job.error))
			return false;
	}
	return pd_report_losses(chunk, base, "base") && report_unnamed(chunk, base);
}
