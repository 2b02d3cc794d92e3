/* The lines in `problems` on stacks that are not whole. */
#include "profile/profile.h"

#include "view/problems.h"
#include "view/profile/profile.h"

static bool may_lack_frames(struct pd_capture *capture)
{
	const uint64_t defer_callchain = PD_BIT(38);
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct pd_attr *attr = &capture->events.list[i]->attr;
		if (attr->sample_type & PD_SAMPLE_STACK_USER || attr->flags & defer_callchain)
			return true;
	}
	return pd_index_types_seen(&capture->index) & pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED);
}

static bool report_task_limits(struct pd_chunk *chunk)
{
	if (!(pd_index_types_seen(&chunk->capture->index) & pd_type_bit(PD_RECORD_FORK)))
		return true;
	struct pd_job job = *chunk->job;
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, &job);
	size_t count = 0;
	for (size_t i = 0; tasks && i < tasks->processes.count; i++)
		count += pd_has_too_many_ancestors(tasks->processes.items[i]);
	if (count)
		pd_fail(&job.error, PD_UNSUPPORTED, PD_NO_OFFSET,
			"%zu processes have more ancestors with mappings than the limit of %d; "
			"what "
			"the earlier ones had mapped is unknown in them",
			count, PD_MAX_ANCESTORS);
	if (pd_is_damage(&job.error))
		pd_report(chunk, "stack", NULL, 0, &job.error);
	return pd_pass_on_failure(&chunk->job->error, &job.error);
}

static void report_end(struct pd_chunk *chunk, const struct pd_event *event, uint64_t samples,
		       enum pd_cause cause, const char *message)
{
	struct pd_error problem = { 0 };
	pd_fail(&problem, cause, event->offset, "%s: %" PRIu64 " sample%s", message, samples,
		samples == 1 ? "" : "s");
	if (samples)
		pd_report(chunk, "stack", (const char *)event->name.data, 0, &problem);
}

bool pd_report_profile(struct pd_chunk *chunk)
{
	const struct pd_events *events = &chunk->capture->events;
	if (!report_task_limits(chunk))
		return false;
	if (!may_lack_frames(chunk->capture))
		return true;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(chunk->query, &pd_stacks_by_function, chunk->job);
	for (size_t i = 0; profile && i < events->count; i++) {
		struct pd_stack_ends ends = pd_stack_ends_of(profile, i);
		report_end(chunk, events->list[i], ends.samples[PD_STACK_NOT_UNWOUND],
			   PD_UNSUPPORTED,
			   "user stacks that need DWARF unwinding are not unwound, so their "
			   "callers are "
			   "left out; record with --call-graph fp or lbr to get them");
		report_end(chunk, events->list[i], ends.samples[PD_STACK_NEVER_CAME], PD_NOT_FOUND,
			   "the deferred user part of a call chain never came");
	}
	return profile;
}
