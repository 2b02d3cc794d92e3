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

/** To record, rebuild in place and record again leaves the base without its program. */
static bool report_rebuilt(struct pd_chunk *chunk, struct pd_capture *base)
{
	const struct pd_query *query = pd_whole_query(base, chunk->job);
	const pd_hit_binaries *hits PD_AUTO_RELEASE =
		query ? pd_hit_binaries_of(query, chunk->job) : NULL;
	if (!hits)
		return false;
	pd_hit_binaries rebuilt PD_AUTO_FREE = { 0 };
	uint64_t all = 0;
	pd_each(hit, hits) {
		all += hit->samples;
		bool has_changed = hit->binary && (hit->binary->status == PD_BINARY_MISMATCH ||
						   hit->binary->status == PD_BINARY_STALE);
		if (has_changed && hit->samples && !pd_push(&rebuilt, *hit, &chunk->job->error))
			return false;
	}
	pd_sort(&rebuilt, compare_hits);
	pd_each(hit, &rebuilt) {
		struct pd_error problem = { 0 };
		pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"the file has changed since the base was recorded, so the functions of "
			"%" PRIu64 " of its %" PRIu64 " samples have no names, and look new; "
			"put the old file in a symfs= folder",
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
	return pd_report_losses(chunk, base, "base") && report_rebuilt(chunk, base);
}
