#include "view/profile/profile.h"

#include "base/sort.h"
#include "format/records/mapping.h"
#include "model/tasks.h"
#include "stacks/census.h"
#include "stacks/readings.h"
#include "view/problems.h"
#include "view/profile/views.h"

static bool offer_with_samples(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE));
}

const struct pd_row pd_profile_rows[] = {
	{ "binaries", pd_render_binaries, .flags = PD_CHUNKED },
	{ "script.txt", pd_render_script, .offer = offer_with_samples,
	  .flags = PD_CHUNKED | PD_LIMITED },
	{ "samples.tsv", pd_render_samples_tsv, .offer = offer_with_samples,
	  .flags = PD_CHUNKED | PD_LIMITED },
	{ 0 },
};

bool pd_offer_profile(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE) | PD_MAPPING_TYPES);
}

/** Indexes only as far as the event's first sample, if a block can tell whose samples it has. */
static bool find_samples(struct pd_capture *capture, size_t event, bool *found, struct pd_job *job)
{
	struct pd_block block;
	for (size_t number = 0; pd_index_block(capture, number, &block, job); number++) {
		*found = block.events & PD_BIT(event % 64) && capture->events.count <= 64;
		if (*found)
			return true;
		if (block.records == 0) {
			*found = capture->events.list[event]->samples;
			return true;
		}
	}
	return false;
}

bool pd_offer_stack_view(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	bool found = false;
	if (!find_samples(capture, listing->argument, &found, listing->job))
		return false;
	/* A group's member has no samples of its own, but weighs in its leader's. */
	if (pd_capture_has_readings(capture)) {
		const struct pd_census *census = pd_census_of(capture, listing->job);
		if (!census)
			return false;
		const pd_counts *events = &census->tables[PD_COUNT_EVENTS];
		size_t at = pd_first_pair_from(events->items, events->count, listing->argument);
		found = at < events->count && events->items[at].key == listing->argument;
	}
	return !found || pd_offer(listing, NULL, listing->argument);
}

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

static void report_counts(struct pd_chunk *chunk, const pd_counts *counts, enum pd_cause cause,
			  const char *message)
{
	pd_each(count, counts) {
		const struct pd_event *event = chunk->capture->events.list[count->key];
		struct pd_error problem = { 0 };
		pd_fail(&problem, cause, event->offset, "%s: %" PRIu64 " sample%s", message,
			count->value, count->value == 1 ? "" : "s");
		pd_report(chunk, "stack", (const char *)event->name.data, 0, &problem);
	}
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

bool pd_report_profile(struct pd_chunk *chunk)
{
	if (!report_task_limits(chunk))
		return false;
	if (!may_lack_frames(chunk->capture))
		return true;
	const struct pd_census *census = pd_census_of(chunk->capture, chunk->job);
	if (!census)
		return false;
	report_counts(chunk, &census->tables[PD_COUNT_NOT_UNWOUND], PD_UNSUPPORTED,
		      "user stacks that need DWARF unwinding are not unwound, so their callers are "
		      "left out; record with --call-graph fp or lbr to get them");
	report_counts(chunk, &census->tables[PD_COUNT_UNFINISHED], PD_NOT_FOUND,
		      "the deferred user part of a call chain never came");
	return true;
}
