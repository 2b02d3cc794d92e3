/* `sched/`: where the threads' time went. */
#include "base/cleanup.h"
#include "base/escape.h"
#include "system/off_cpu.h"
#include "system/schedule.h"
#include "system/schedule_events.h"
#include "view/profile/profile.h"
#include "view/system/log_reader.h"
#include "view/system/system.h"

/** A row of `threads`. */
struct thread_row {
	const struct pd_log_thread *thread;
	const struct pd_run_sum *sum;
};

static int compare_rows(const void *left, const void *right)
{
	const struct thread_row *a = left;
	const struct thread_row *b = right;
	return PD_ORDER(b->sum->running.total, a->sum->running.total)
		       ?: PD_ORDER(a->thread->tid, b->thread->tid) ?: PD_ORDER(a->thread, b->thread);
}

static void put_row(const struct pd_log_reader *reader, const struct thread_row *row)
{
	struct pd_out *out = reader->chunk->out;
	const struct pd_run_sum *sum = row->sum;
	struct pd_thread_identity who = pd_identify_thread(reader, row->thread, sum->last_time);
	if (who.pid > 0)
		pd_out_int(out, who.pid);
	pd_out_cell(out, who.tid, true);
	pd_out_char(out, '\t');
	pd_out_escaped(out, who.comm, "");
	pd_out_cell(out, sum->switches, true);
	pd_out_cell(out, sum->running.total, sum->running.is_known);
	pd_out_cell(out, sum->waiting.total, sum->waiting.is_known);
	pd_out_cell(out, sum->sleeping.total, sum->sleeping.is_known);
	pd_out_cell(out, sum->waiting.max, sum->waiting.is_known);
	pd_out_char(out, '\n');
}

static bool put_table(const struct pd_log_reader *reader, const struct pd_run_sum *sums)
{
	PD_AUTO_FREE PD_VECTOR(struct thread_row) rows = { 0 };
	for (size_t i = 0; i < reader->log->threads.count; i++) {
		struct thread_row row = { &reader->log->threads.items[i], &sums[i] };
		if (sums[i].runs && !pd_push(&rows, row, &reader->chunk->job->error))
			return false;
	}
	pd_sort(&rows, compare_rows);
	pd_out_string(reader->chunk->out,
		      "pid\ttid\tcomm\tswitches\trunning\twaiting\tsleeping\tmax_wait\n");
	pd_each(row, &rows)
		put_row(reader, row);
	return true;
}

static bool render_threads(struct pd_chunk *chunk)
{
	enum pd_schedule_detail detail = chunk->query->filter ? PD_EACH_RUN : PD_SUMS_ONLY;
	const struct pd_schedule *schedule = pd_schedule_of(chunk->capture, detail, chunk->job);
	PD_CLEANUP(pd_log_reader_deinit) struct pd_log_reader reader = { 0 };
	if (!schedule || !pd_log_reader_init(&reader, chunk, &schedule->log))
		return false;
	if (detail == PD_SUMS_ONLY)
		return put_table(&reader, schedule->sums.items);
	PD_AUTO_FREE struct pd_run_sum *sums =
		pd_allocate(schedule->sums.count, sizeof(*sums), &chunk->job->error);
	if (!sums)
		return false;
	for (const struct pd_cpu_run *run; (run = pd_next_log_row(&reader));)
		pd_add_run(&sums[run->row.thread], run);
	return !pd_failed(&chunk->job->error) && put_table(&reader, sums);
}

static void put_waker(const struct pd_log_reader *reader, const struct pd_cpu_run *run,
		      struct pd_sink *sink)
{
	if (run->waker == PD_WOKEN_BY_INTERRUPT) {
		pd_put_word(sink, "waker", "interrupt");
	} else if (run->waker != PD_NO_WAKER) {
		struct pd_log_thread waker = { .tid = run->waker };
		uint64_t running = run->running == PD_UNKNOWN_DURATION ? 0 : run->running;
		uint64_t woken_at = run->row.time - running - run->waiting;
		struct pd_bytes comm = pd_identify_thread(reader, &waker, woken_at).comm;
		pd_put_int(sink, "waker", run->waker);
		if (comm.size)
			pd_put_text(sink, "waker_comm", comm);
	}
}

static bool render_runs(struct pd_chunk *chunk)
{
	const struct pd_schedule *schedule =
		pd_schedule_of(chunk->capture, PD_EACH_RUN, chunk->job);
	PD_CLEANUP(pd_log_reader_deinit) struct pd_log_reader reader = { 0 };
	if (!schedule || !pd_log_reader_init(&reader, chunk, &schedule->log))
		return false;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LOGFMT);
	for (const struct pd_cpu_run *run; (run = pd_next_log_row(&reader));) {
		pd_begin_log_line(&reader, &run->row, &sink);
		put_waker(&reader, run, &sink);
		pd_put_duration(&sink, "waiting", run->waiting);
		pd_put_duration(&sink, "running", run->running);
		if (run->state)
			pd_put_word(&sink, "state", (char[]){ run->state, '\0' });
		if (run->state != 'R')
			pd_put_duration(&sink, "sleeping", run->sleeping);
		pd_end_line(&sink);
	}
	return !pd_failed(&chunk->job->error);
}

static bool offer_with_switches(struct pd_listing *listing)
{
	bool found;
	return pd_find_switches(listing->capture, listing->wanted ? PD_THOROUGHLY : PD_QUICKLY,
				&found, listing->job) &&
	       (!found || pd_offer(listing, NULL, 0));
}

static bool offer_off_cpu(struct pd_listing *listing)
{
	const struct pd_event *event = pd_off_cpu_event(listing->capture, listing->job);
	if (!event)
		return !pd_failed(&listing->job->error);
	const struct pd_query *query =
		pd_move_query(listing->query, listing->capture, &pd_off_cpu_source, listing->job);
	return query && pd_offer_query(listing, NULL, event->index, query);
}

const struct pd_row pd_sched_rows[] = {
	{ "threads", render_threads, .offer = offer_with_switches },
	{ "runs.txt", render_runs, .offer = offer_with_switches, .flags = PD_CHUNKED },
	{ "off-cpu", .rows = pd_stack_rows, .offer = offer_off_cpu },
	{ 0 },
};

bool pd_offer_sched(struct pd_listing *listing)
{
	bool found;
	if (!pd_find_switches(listing->capture, listing->wanted ? PD_THOROUGHLY : PD_QUICKLY,
			      &found, listing->job))
		return false;
	/* Whether perf's own event has samples is known only from the whole index. */
	for (size_t i = 0; !found && i < listing->capture->events.count; i++) {
		if (pd_is_perf_off_cpu(listing->capture->events.list[i]) &&
		    !pd_index_finish(listing->capture, listing->job))
			return false;
	}
	found = found || pd_perf_off_cpu_event(listing->capture);
	return !found || pd_offer(listing, NULL, 0);
}

bool pd_report_sched(struct pd_chunk *chunk)
{
	bool found;
	if (!pd_find_switches(chunk->capture, PD_THOROUGHLY, &found, chunk->job) || !found)
		return !pd_failed(&chunk->job->error);
	const struct pd_schedule *schedule =
		pd_schedule_of(chunk->capture, PD_SUMS_ONLY, chunk->job);
	if (!schedule)
		return false;
	const char *without_end = "intervals that are left out, as their end is not in the capture";
	if (schedule->coverage.some_cpus)
		without_end = "intervals that are left out, as only some CPUs were recorded";
	else if (!schedule->sees_returns && !schedule->has_off_time)
		without_end =
			"intervals that are left out, as nothing says when a thread ran again "
			"(record with --switch-events)";
	pd_report_unmeasured(chunk, "sched", without_end, schedule->unmeasured.without_end);
	pd_report_unmeasured(chunk, "sched",
			     "intervals that are left out, as they span lost records",
			     schedule->unmeasured.across_losses);
	return true;
}
