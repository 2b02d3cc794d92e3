#include "view/consumers/resampling.h"

/** A counter that another event's samples carry, a wait, or an amount that a tracepoint states. */
static bool needs_weights(const struct pd_event *event)
{
	const struct pd_attr *attr = &event->attr;
	return !attr->sample_period || pd_is_perf_off_cpu(event) ||
	       (attr->type == PD_TYPE_TRACEPOINT && !(attr->flags & PD_ATTR_FREQ));
}

bool pd_resampler_init(struct pd_resampler *resampler, const struct pd_query *query,
		       struct pd_job *job)
{
	static const struct pd_breakdown by_event = { PD_NO_FRAMES };
	if (!pd_index_finish(query->capture, job))
		return false;
	const struct pd_events *events = &query->capture->events;
	bool is_needed = false;
	for (size_t i = 0; i < events->count; i++)
		is_needed |= needs_weights(events->list[i]);
	return !is_needed || (resampler->totals = pd_profile_of(query, &by_event, job));
}

uint64_t pd_copies_of(struct pd_resampler *resampler, struct pd_share share)
{
	if (!resampler->totals || !needs_weights(share.event))
		return 1;
	struct pd_group_totals all = pd_totals_of(resampler->totals, share.event->index);
	/* A sum that has overflowed would set no bound. */
	if (!all.weight || all.weight == UINT64_MAX)
		return 1;
	uint64_t step = all.weight / all.samples ?: 1;
	/* To carry the remainder to the next sample would fall into step with a loop. */
	uint64_t chance = pd_mix(pd_mix(++resampler->draws)) % step;
	return share.weight / step + (chance < share.weight % step);
}
