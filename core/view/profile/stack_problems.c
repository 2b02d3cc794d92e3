/* The lines in `problems` on stacks that are not whole. */
#include "profile/profile.h"
#include "profile/scan.h"
#include "view/problems.h"
#include "view/profile/profile.h"

static bool may_lack_frames(struct pd_capture *capture)
{
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct pd_attr *attr = &capture->events.list[i]->attr;
		if (attr->sample_type & PD_SAMPLE_STACK_USER || attr->sample_max_stack ||
		    attr->flags & PD_ATTR_DEFERS_CHAINS)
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
			"what the earlier ones had mapped is unknown in them",
			count, PD_MAX_ANCESTORS);
	if (pd_is_damage(&job.error))
		pd_report(chunk, "stack", NULL, 0, &job.error);
	return pd_pass_on_failure(&chunk->job->error, &job.error);
}

/** The context has a table for each worker. No name is needed, so a profile would cost more. */
static bool count_end(void *context, struct pd_observer *observer, struct pd_job *job)
{
	pd_stack_ends_by_group *by_event = (pd_stack_ends_by_group *)context + observer->worker;
	if (!pd_find_chain(observer, job))
		return false;
	pd_each(share, &observer->seen.shares) {
		struct pd_stack_ends *ends = pd_map_add(by_event, share->event->index, &job->error);
		if (!ends)
			return false;
		ends->samples[observer->chain.end]++;
	}
	return true;
}

static void report_event(struct pd_chunk *chunk, const struct pd_event *event,
			 const pd_stack_ends_by_group *tables)
{
	struct pd_stack_ends ends = { 0 };
	uint64_t total = 0;
	for (size_t worker = 0; worker < PD_MAX_THREADS; worker++) {
		const struct pd_stack_ends *part = pd_map_find(&tables[worker], event->index);
		for (size_t end = 0; part && end < PD_STACK_END_COUNT; end++) {
			ends.samples[end] += part->samples[end];
			total += part->samples[end];
		}
	}
	for (enum pd_stack_end end = PD_STACK_WHOLE + 1; end < PD_STACK_END_COUNT; end++) {
		uint64_t count = ends.samples[end];
		if (!count)
			continue;
		const struct pd_stack_end_text *text = pd_describe_stack_end(end);
		struct pd_error problem = { 0 };
		pd_fail(&problem, text->kind, event->offset,
			"%" PRIu64 " of %" PRIu64 " stacks (%.2f%%) are truncated because %s; %s",
			count, total, 100.0 * (double)count / (double)total, text->cause,
			text->advice);
		pd_report(chunk, "stack", (const char *)event->name.data, 0, &problem);
	}
}

bool pd_report_profile(struct pd_chunk *chunk)
{
	const struct pd_events *events = &chunk->capture->events;
	if (!report_task_limits(chunk))
		return false;
	if (!may_lack_frames(chunk->capture))
		return true;
	pd_stack_ends_by_group tables[PD_MAX_THREADS] = { 0 };
	bool ok = pd_scan(chunk->query, false, count_end, tables, chunk->job);
	for (size_t i = 0; ok && i < events->count; i++)
		report_event(chunk, events->list[i], tables);
	for (size_t worker = 0; worker < PD_MAX_THREADS; worker++)
		pd_map_deinit(&tables[worker]);
	return ok;
}
