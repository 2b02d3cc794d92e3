/* What a graph is of, and what it lacks: no picture may pass for the whole run when it is not. */
#include "base/escape.h"
#include "format/records/event_unit.h"
#include "model/losses.h"
#include "system/off_cpu.h"
#include "view/filter_phrase.h"
#include "view/flame/graph.h"
#include "view/profile/columns.h"

/** Starts a line with the share that is lacking. */
static struct pd_out begin_lack(enum pd_side side, uint64_t part, uint64_t whole)
{
	struct pd_out line = { 0 };
	pd_out_string(&line, side == PD_BASE ? "Base: " : "");
	pd_out_percent(&line, part, whole, 2, 0);
	return line;
}

static bool add_loss(struct pd_graph *graph, enum pd_side side, uint64_t part, uint64_t whole,
		     const char *what, struct pd_error *err)
{
	struct pd_out line PD_CLEANUP(pd_out_deinit) = begin_lack(side, part, whole);
	pd_out_printf(&line, " of the capture's %s", what);
	return part == 0 || pd_add_text(&graph->lacks, &line, err) != PD_NO_NAME;
}

/** One line, so that the heading stays short: `problems` has the rarer causes. */
static bool add_truncations(struct pd_graph *graph, enum pd_side side, struct pd_stack_ends ends,
			    struct pd_error *err)
{
	enum pd_stack_end commonest = PD_STACK_WHOLE + 1;
	uint64_t truncated = 0;
	for (enum pd_stack_end end = commonest; end < PD_STACK_END_COUNT; end++) {
		truncated += ends.samples[end];
		if (ends.samples[end] > ends.samples[commonest])
			commonest = end;
	}
	if (truncated == 0)
		return true;
	uint64_t all = graph->samples[side];
	struct pd_out line PD_CLEANUP(pd_out_deinit) = begin_lack(side, truncated, all);
	pd_out_string(&line, " of the stacks are " PD_TRUNCATED_NAME);
	if (ends.samples[commonest] < truncated) {
		pd_out_string(&line, ", ");
		pd_out_percent(&line, ends.samples[commonest], all, 2, 0);
	}
	const struct pd_stack_end_text *text = pd_describe_stack_end(commonest);
	pd_out_printf(&line, " because %s; %s", text->cause, text->advice);
	return pd_add_text(&graph->lacks, &line, err) != PD_NO_NAME;
}

bool pd_add_to_heading(struct pd_graph *graph, enum pd_side side, const struct pd_query *query,
		       const struct pd_profile *profile, size_t event, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_event *counted = query->capture->events.list[event];
	bool is_off_cpu = query->source == &pd_off_cpu_source;
	graph->units[side] = is_off_cpu ? PD_NANOSECONDS : pd_event_weight_unit(counted);
	graph->samples[side] = pd_totals_of(profile, event).samples;
	if (side == PD_NOW) {
		pd_out_escaped(&graph->title,
			       is_off_cpu ? pd_bytes_of("off-CPU time") : counted->name, "");
		pd_out_string(&graph->title, query->filter_count ? " " : "");
		pd_out_filter_phrase(&graph->title, query);
	}

	const struct pd_losses *losses = pd_losses_of(query->capture, job);
	bool ok = losses &&
		  add_loss(graph, side, losses->lost_samples, losses->all_samples,
			   "samples were lost", err) &&
		  add_loss(graph, side, losses->skipped_bytes, losses->all_bytes,
			   "records are damaged or cut off", err);
	return ok && add_truncations(graph, side, pd_stack_ends_of(profile, event), err) &&
	       (!graph->title.failed || pd_fail_memory(err));
}
