/* `script.txt`: the default output of `perf script`, column for column. */
#include "profile/scan.h"
#include "trace/payload.h"
#include "view/profile/columns.h"
#include "view/profile/script_lines.h"
#include "view/profile/views.h"

enum {
	COMM_WIDTH = 16,
	TID_WIDTH = 5,
	CPU_DIGITS = 3,
	SECONDS_WIDTH = 5,
	PERIOD_WIDTH = 10,
	WIDEST_EVENT_NAME = 256,
};

struct script {
	struct pd_out *out;
	const struct pd_tracepoints *tracepoints;
	size_t event_width;
	struct pd_script_lines *lines;
};

PD_INLINE void put_tid(struct pd_run *run, int32_t tid)
{
	if (tid >= 0) {
		pd_run_filled(run, (uint32_t)tid, ' ', TID_WIDTH);
		return;
	}
	for (size_t size = 1 + pd_decimal_length(-(uint64_t)tid); size < TID_WIDTH; size++)
		pd_run_string(run, " ");
	pd_run_string(run, "-");
	pd_run_digits(run, -(uint64_t)tid);
}

/** All between the thread's name and the event's. */
PD_INLINE void put_numbers(struct pd_run *run, const struct pd_observation *seen,
			   const struct pd_share *share)
{
	const struct pd_sample *sample = &seen->sample;
	pd_run_string(run, " ");
	put_tid(run, seen->tid);
	pd_run_string(run, " ");
	if (sample->has & PD_SAMPLE_CPU) {
		pd_run_string(run, "[");
		pd_run_filled(run, sample->who.cpu, '0', CPU_DIGITS);
		pd_run_string(run, "] ");
	}
	if (sample->has & PD_SAMPLE_TIME) {
		uint64_t microseconds = sample->who.time / 1000;
		pd_run_filled(run, microseconds / 1000000, ' ', SECONDS_WIDTH);
		pd_run_string(run, ".");
		pd_run_filled(run, microseconds % 1000000, '0', 6);
		pd_run_string(run, ": ");
	}
	if (share->event->attr.type != PD_TYPE_TRACEPOINT) {
		pd_run_filled(run, share->weight, ' ', PERIOD_WIDTH);
		pd_run_string(run, " ");
	}
}

static bool put_share(struct script *script, struct pd_observer *observer,
		      const struct pd_share *share, bool has_chain, struct pd_job *job)
{
	struct pd_out *out = script->out;
	const struct pd_observation *seen = &observer->seen;
	const struct pd_sample *sample = &seen->sample;
	bool is_tracepoint = share->event->attr.type == PD_TYPE_TRACEPOINT;
	if (!has_chain)
		pd_pad(out, seen->comm->text.size, COMM_WIDTH);
	pd_out_name(out, seen->comm, "");
	struct pd_run run = pd_begin_bare_run(out, 0);
	PD_FOR_THIS_RUN(&run, put_numbers(&run, seen, share));
	out->size += run.size;
	if (share->event->name.size < script->event_width)
		pd_out_repeat(out, ' ', script->event_width - share->event->name.size);
	pd_out_event_name(out, share->event);
	pd_out_string(out, ": ");
	if (is_tracepoint && share->event == sample->who.event)
		pd_out_payload(out, script->tracepoints, sample);
	if (has_chain)
		return pd_out_chain_lines(out, script->lines, job);
	if (!is_tracepoint && sample->has & PD_SAMPLE_IP)
		return pd_out_ip_line(out, script->lines, job);
	pd_out_char(out, '\n');
	return true;
}

static bool put_sample(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct script *script = context;
	const uint64_t stack_fields = PD_SAMPLE_CALLCHAIN | PD_SAMPLE_BRANCH_STACK |
				      PD_SAMPLE_STACK_USER | PD_SAMPLE_REGS_USER;
	const struct pd_observation *seen = &observer->seen;
	bool may_have_callers =
		(seen->sample.has | seen->sample.who.event->attr.sample_type) & stack_fields ||
		observer->chains.sources->has_simpleperf_chains;
	if (may_have_callers && !pd_find_sites(observer, job))
		return false;
	bool has_chain = seen->sample.who.event->attr.sample_type & PD_SAMPLE_CALLCHAIN ||
			 (may_have_callers && observer->callers.count > 1);
	pd_each(share, &observer->seen.shares) {
		if (!put_share(script, observer, share, has_chain, job))
			return false;
	}
	return script->out->size <= PD_MAX_LIMITED_CHUNK;
}

bool pd_render_script(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	struct script script = { chunk->out };
	if (!pd_prefetch_kernel(capture, chunk->job) || !pd_index_finish(capture, chunk->job))
		return false;
	for (size_t i = 0; i < capture->events.count; i++) {
		size_t width = PD_MIN(capture->events.list[i]->name.size, WIDEST_EVENT_NAME);
		script.event_width = PD_MAX(script.event_width, width);
	}
	script.tracepoints = pd_tracepoints_of(capture, chunk->job);
	script.lines = script.tracepoints ? pd_borrow_script_lines(capture, chunk->job) : NULL;
	bool ok = script.lines && pd_scan_batch(chunk->query, script.lines->observer, chunk->number,
						&chunk->past_end, put_sample, &script, chunk->job);
	pd_return_script_lines(script.lines);
	return ok;
}
