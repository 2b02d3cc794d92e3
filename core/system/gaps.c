/*
 * A LOST record is written once there is room again, so what it counts was dropped between the
 * record before it in its CPU's buffer and itself. Other CPUs' records of that time come before it
 * in time order, which is why the gaps are found in a pass of their own.
 *
 * With --overwrite nothing counts what is dropped: each CPU's buffer just reaches back less far.
 */
#include "system/gaps.h"

#include "format/container/reader.h"
#include "format/records/describe.h"

struct gap_finder {
	struct pd_capture *capture;
	pd_time_gaps *gaps;
	struct pd_map latest_by_cpu;
	struct pd_map earliest_by_cpu; /* Of the samples in buffers that are overwritten. */
	uint64_t round_start; /* The earliest time in this round, and in the one before; or 0. */
	uint64_t last_round_start;
};

static bool is_overwritten(const struct pd_event *event)
{
	return event && event->attr.flags & PD_ATTR_WRITE_BACKWARD;
}

static bool visit(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct gap_finder *f = context;
	struct pd_identity who;
	if (record->type == PD_RECORD_FINISHED_ROUND) {
		f->last_round_start = f->round_start ?: f->last_round_start;
		f->round_start = 0;
	}
	if (record->type >= PD_FIRST_TOOL_RECORD)
		return true;
	pd_identify(f->capture, record, &who);
	if (!pd_is_real_time(who.time))
		return true;
	if (record->type == PD_RECORD_SAMPLE && is_overwritten(who.event)) {
		uint64_t *earliest = pd_map_add(&f->earliest_by_cpu, who.cpu, err);
		if (!earliest)
			return false;
		*earliest = PD_MIN(*earliest ?: who.time, who.time);
	}
	f->round_start = PD_MIN(f->round_start ?: who.time, who.time);
	/* If records do not say whose buffer they were in: a full one was emptied a round ago. */
	uint64_t start = f->last_round_start;
	if (who.has & PD_HAS_CPU) {
		uint64_t *latest = pd_map_add(&f->latest_by_cpu, who.cpu, err);
		if (!latest)
			return false;
		start = *latest;
		*latest = who.time;
	}
	struct pd_time_gap gap = { PD_MIN(start, who.time), who.time };
	return record->type != PD_RECORD_LOST || pd_push(f->gaps, gap, err);
}

static int compare_starts(const void *a, const void *b)
{
	return PD_ORDER(((const struct pd_time_gap *)a)->start,
			((const struct pd_time_gap *)b)->start);
}

bool pd_find_gaps(struct pd_capture *capture, pd_time_gaps *gaps, struct pd_job *job)
{
	uint64_t types = pd_index_types_seen(&capture->index);
	/* Without a sample_id, a loss or a slice's mark could have been at any time. */
	if (types & (pd_type_bit(PD_RECORD_LOST) | pd_type_bit(PD_RECORD_LOST_SAMPLES)) &&
	    capture->events.count && !(capture->events.list[0]->attr.flags & PD_ATTR_SAMPLE_ID_ALL))
		return pd_push(gaps, ((struct pd_time_gap){ 0, UINT64_MAX }), &job->error);
	bool has_gaps = types & pd_type_bit(PD_RECORD_LOST);
	for (size_t i = 0; i < capture->events.count; i++)
		has_gaps |= is_overwritten(capture->events.list[i]);
	if (!has_gaps)
		return true;
	struct gap_finder finder = { capture, gaps };
	bool ok = pd_for_each_record(capture, PD_ALL_TYPES, visit, &finder, job);
	pd_each(cpu, &finder.earliest_by_cpu.entries)
		ok = ok && pd_push(gaps, ((struct pd_time_gap){ 0, cpu->value }), &job->error);
	pd_map_deinit(&finder.latest_by_cpu);
	pd_map_deinit(&finder.earliest_by_cpu);
	pd_sort(gaps, compare_starts);
	size_t kept = 0;
	pd_each(gap, gaps) {
		if (kept && gap->start <= gaps->items[kept - 1].end)
			gaps->items[kept - 1].end = PD_MAX(gaps->items[kept - 1].end, gap->end);
		else
			gaps->items[kept++] = *gap;
	}
	gaps->count = kept;
	return ok;
}
