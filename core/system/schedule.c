#include "system/schedule.h"

#include "format/analysis.h"
#include "system/gaps.h"
#include "system/schedule_events.h"

/* In a tracepoint's common_flags: in a hard or a soft interrupt, or an NMI. */
enum {
	INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40
};

struct scheduled_thread {
	enum {
		UNSEEN,
		RUNNING,
		OFF
	} status;
	enum pd_trace_event_kind told_by; /* The last event that told of that status. */
	uint64_t since;
	bool is_stale; /* A slice lacks some of its switches since then. */
	uint32_t cpu;
	bool exited;
	/* Its last run, and where in the log that goes: */
	bool has_run;
	struct pd_cpu_run run;
	uint64_t row;
	/* The wakeup that it has had since it last got a CPU: */
	uint64_t woken_at; /* Or 0. */
	int32_t woken_by;
	/* While it runs: */
	uint64_t waited;
	int32_t waker;
};

struct schedule_builder {
	struct pd_schedule *schedule;
	struct pd_log *log;
	enum pd_schedule_detail detail;
	struct pd_switch_sources sources;
	pd_time_gaps gaps;
	PD_VECTOR(struct scheduled_thread) threads; /* Numbered as in the log. */
	PD_MAP(uint32_t) by_tid;
	struct pd_namespace_tids tids;
	uint64_t now;
	struct pd_error *err;
};

static struct scheduled_thread *add_thread(struct schedule_builder *b, int32_t tid)
{
	uint32_t *number = pd_map_add(&b->by_tid, tid, b->err);
	if (!number || !pd_push(&b->threads, (struct scheduled_thread){ UNSEEN }, b->err) ||
	    !pd_push(&b->schedule->sums, (struct pd_run_sum){ 0 }, b->err) ||
	    !pd_push(&b->log->threads, ((struct pd_log_thread){ .tid = tid }), b->err))
		return NULL;
	*number = b->threads.count - 1;
	return &b->threads.items[*number];
}

/** NULL for the idle task, and on failure. The pointer is valid until the next call. */
PD_INLINE struct scheduled_thread *thread_of(struct schedule_builder *b, int32_t tid)
{
	if (tid <= 0)
		return NULL;
	const uint32_t *number = pd_map_find(&b->by_tid, tid);
	return number ? &b->threads.items[*number] : add_thread(b, tid);
}

static struct scheduled_thread *current_thread(struct schedule_builder *b,
					       const struct pd_trace_event *event)
{
	struct scheduled_thread *thread = thread_of(b, pd_tid_of_event(&b->tids, event, b->err));
	if (thread && event->tid > 0 && event->pid > 0)
		b->log->threads.items[thread - b->threads.items].pid = event->pid;
	return thread;
}

/** For a time in the thread's present status. */
static uint64_t time_since(struct schedule_builder *b, const struct scheduled_thread *thread,
			   uint64_t start)
{
	if (pd_spans_gap(&b->gaps, start, b->now))
		b->schedule->unmeasured.across_losses++;
	else if (thread->is_stale)
		b->schedule->unmeasured.without_end++;
	else
		return b->now - start;
	return PD_UNKNOWN_DURATION;
}

/** For a status whose end is not in the capture. */
static void note_missing_end(struct schedule_builder *b, const struct scheduled_thread *thread)
{
	if (thread->status != UNSEEN && !thread->exited &&
	    time_since(b, thread, thread->since) != PD_UNKNOWN_DURATION)
		b->schedule->unmeasured.without_end++;
}

/** Logs the thread's last run, once nothing more will be learnt of it. */
static void commit_run(struct schedule_builder *b, struct scheduled_thread *thread)
{
	if (!thread->has_run)
		return;
	thread->has_run = false;
	pd_add_run(&b->schedule->sums.items[thread->run.row.thread], &thread->run);
	struct pd_cpu_run *row = b->detail == PD_EACH_RUN
					 ? pd_spooled_item(&b->log->rows, thread->row, b->err)
					 : NULL;
	if (row)
		*row = thread->run;
}

static void add_run(struct schedule_builder *b, struct scheduled_thread *thread, uint64_t record,
		    uint32_t cpu)
{
	bool started = thread->status == RUNNING;
	commit_run(b, thread);
	thread->has_run = true;
	thread->row = b->log->row_count++;
	thread->run = (struct pd_cpu_run){
		{ b->now, record, cpu, (uint32_t)(thread - b->threads.items) },
		.waiting = started ? thread->waited : PD_UNKNOWN_DURATION,
		.running = PD_UNKNOWN_DURATION,
		.sleeping = PD_UNKNOWN_DURATION,
		.off = PD_UNKNOWN_DURATION,
		.waker = started ? thread->waker : PD_NO_WAKER,
	};
}

static void end_run(struct schedule_builder *b, struct scheduled_thread *thread,
		    const struct pd_trace_event *event)
{
	add_run(b, thread, event->record, event->cpu);
	if (thread->status == RUNNING &&
	    (thread->cpu == event->cpu || thread->cpu == PD_NO_CPU || event->cpu == PD_NO_CPU))
		thread->run.running = time_since(b, thread, thread->since);
	else
		note_missing_end(b, thread);
	/* The wait that was seen last may have been that of an earlier run. */
	if (thread->run.running == PD_UNKNOWN_DURATION) {
		thread->run.waiting = PD_UNKNOWN_DURATION;
		thread->run.waker = PD_NO_WAKER;
	}
}

/** Linux has moved the higher bits around, and calls a preempted thread R+. */
static char state_letter(const struct schedule_builder *b, uint64_t state)
{
	const char *letters = b->sources.has_old_states ? "SDTtXZXK" : "SDTtXZPI";
	return state & 0xff ? letters[__builtin_ctzll(state)] : 'R';
}

static void switch_out(struct schedule_builder *b, struct scheduled_thread *thread,
		       const struct pd_trace_event *event)
{
	bool preempted = event->kind == PD_EVENT_SWITCH_OUT && event->value;
	struct pd_cpu_run *run = &thread->run;
	if (thread->status != OFF || event->kind <= thread->told_by) {
		end_run(b, thread, event);
		thread->status = OFF;
		thread->since = b->now;
		thread->is_stale = false;
		/* Unless all wakeups are recorded, the one that ends this sleep may be missing. */
		if (b->schedule->coverage.some_threads)
			thread->woken_at = 0;
	}
	if (event->kind == PD_EVENT_SCHED_SWITCH)
		run->state = state_letter(b, event->value);
	else if (preempted && !run->state)
		run->state = 'R';
	run->is_switch = true;
	thread->told_by = event->kind;
	thread->exited |= run->state == 'X' || run->state == 'Z';
}

/** Completes the thread's last run. Returns how long the thread has waited. */
static uint64_t end_off_time(struct schedule_builder *b, struct scheduled_thread *thread)
{
	uint64_t off = time_since(b, thread, thread->since);
	struct pd_cpu_run *run = &thread->run;
	if (off == PD_UNKNOWN_DURATION)
		return PD_UNKNOWN_DURATION;
	b->schedule->has_off_time = true;
	run->off = off;
	if (run->state == 'R') {
		run->sleeping = 0;
		return off;
	}
	/* A wakeup can overtake the thread on its way to sleep. */
	run->sleeping =
		thread->woken_at ? PD_MAX(thread->woken_at, thread->since) - thread->since : off;
	return thread->woken_at ? off - run->sleeping : PD_UNKNOWN_DURATION;
}

static void switch_in(struct schedule_builder *b, struct scheduled_thread *thread,
		      const struct pd_trace_event *event)
{
	if (thread->status == RUNNING && event->kind > thread->told_by) {
		thread->told_by = event->kind;
		return;
	}
	bool slept =
		thread->status == UNSEEN || (thread->status == OFF && thread->run.state != 'R');
	thread->waited = PD_UNKNOWN_DURATION;
	if (thread->status == RUNNING || b->schedule->coverage.some_cpus)
		note_missing_end(b, thread);
	else if (thread->status == OFF)
		thread->waited = end_off_time(b, thread);
	else if (thread->woken_at)
		thread->waited = time_since(b, thread, thread->woken_at);
	bool knows_waker = slept && thread->waited != PD_UNKNOWN_DURATION;
	thread->waker = knows_waker ? thread->woken_by : PD_NO_WAKER;
	thread->woken_at = 0;
	thread->status = RUNNING;
	thread->told_by = event->kind;
	thread->since = b->now;
	thread->is_stale = false;
	thread->cpu = event->cpu;
}

static void wake(struct schedule_builder *b, const struct pd_trace_event *event)
{
	bool sees_all = !b->schedule->coverage.some_threads;
	int32_t tid = pd_tid_in_namespace(&b->tids, event->other);
	struct scheduled_thread *thread =
		sees_all || pd_map_find(&b->by_tid, tid) ? thread_of(b, tid) : NULL;
	/* One that comes while the thread runs counts only if no other follows before it is back.
	 */
	if (!thread ||
	    (thread->status != RUNNING && !thread->is_stale && thread->woken_at > thread->since))
		return;
	thread->woken_at = b->now;
	thread->woken_by = event->value & INTERRUPT_FLAGS || event->subject == 0
				   ? PD_WOKEN_BY_INTERRUPT
				   : PD_MAX(event->tid, PD_NO_WAKER);
}

/** Old simpleperf records no switch back in, and takes the thread's next sample for it. */
static void end_at_sample(struct schedule_builder *b, struct scheduled_thread *thread)
{
	if (thread->status == OFF)
		end_off_time(b, thread);
	thread->status = UNSEEN;
}

static void follow_gap(struct scheduled_thread *thread)
{
	thread->is_stale = true;
	thread->woken_at = 0;
	thread->waited = PD_UNKNOWN_DURATION;
	thread->waker = PD_NO_WAKER;
}

/** Unless all switches are traced, the EXIT record is the last that is seen of a thread. */
static void follow_exit(struct schedule_builder *b, struct scheduled_thread *thread,
			const struct pd_trace_event *event)
{
	if (thread->status == RUNNING && !b->sources.uses_next_pid) {
		end_run(b, thread, event);
		thread->run.state = 'X';
		thread->status = UNSEEN;
	}
	thread->exited = true;
}

static void follow_thread(struct schedule_builder *b, struct scheduled_thread *thread,
			  const struct pd_trace_event *event)
{
	if (event->kind == PD_EVENT_SCHEDULE_GAP) {
		follow_gap(thread);
		return;
	}
	if (b->sources.uses_samples)
		end_at_sample(b, thread);
	if (event->kind == PD_EVENT_SCHED_SWITCH)
		memcpy(b->log->threads.items[thread - b->threads.items].comm, event->comm,
		       PD_COMM_SIZE);
	/* The recording of a command starts in its exec. */
	bool starts = event->kind == PD_EVENT_EXEC && thread->status == UNSEEN &&
		      !thread->is_stale && b->schedule->sees_returns;
	if (pd_is_switch_out(event->kind))
		switch_out(b, thread, event);
	else if (event->kind == PD_EVENT_SWITCH_IN || starts)
		switch_in(b, thread, event);
	else if (event->kind == PD_EVENT_EXIT)
		follow_exit(b, thread, event);
}

static bool apply(void *context, const struct pd_trace_event *event, struct pd_error *err)
{
	struct schedule_builder *b = context;
	b->err = err;
	if (event->kind == PD_EVENT_SYSCALL_GAP)
		return true;
	b->now = PD_MAX(b->now, event->time);
	if (event->kind == PD_EVENT_WAKEUP) {
		wake(b, event);
		return !pd_failed(err);
	}
	if (event->kind == PD_EVENT_FORK && event->tid > 0)
		add_thread(b, event->tid);
	struct scheduled_thread *thread = current_thread(b, event);
	if (thread)
		follow_thread(b, thread, event);
	if (event->kind == PD_EVENT_SCHED_SWITCH && b->sources.uses_next_pid) {
		struct scheduled_thread *next =
			thread_of(b, pd_tid_in_namespace(&b->tids, event->other));
		if (next)
			switch_in(b, next, event);
	}
	return !pd_failed(err);
}

/** A run that the capture ends in still has a row for the wait before it. */
static bool finish(void *context, struct pd_error *err)
{
	struct schedule_builder *b = context;
	b->err = err;
	pd_each(thread, &b->threads) {
		note_missing_end(b, thread);
		if (thread->status == RUNNING && thread->waited != PD_UNKNOWN_DURATION)
			add_run(b, thread, PD_NO_RECORD, thread->cpu);
		commit_run(b, thread);
	}
	return !pd_failed(err);
}

static void destroy(void *result)
{
	struct pd_schedule *schedule = result;
	pd_log_deinit(&schedule->log);
	free(schedule->sums.items);
	free(schedule);
}

static void *build(struct pd_capture *capture, uint64_t detail, struct pd_job *job)
{
	struct pd_schedule *schedule = pd_allocate(1, sizeof(*schedule), &job->error);
	if (!schedule)
		return NULL;
	struct schedule_builder b = { schedule, &schedule->log, detail };
	struct pd_event_decoder decoder;
	bool ok = pd_event_decoder_init(&decoder, capture, PD_SCHEDULE_TYPES, job) &&
		  pd_find_coverage(capture, &schedule->coverage, job) &&
		  pd_find_gaps(capture, &b.gaps, job);
	if (ok) {
		b.sources = pd_choose_switch_sources(&decoder, &schedule->coverage);
		schedule->event = b.sources.event ?: pd_event_for(&capture->events, 0, UINT64_MAX);
		schedule->sees_returns = b.sources.has_records || b.sources.uses_next_pid;
		ok = pd_replay(&decoder, (struct pd_model){ &b, apply, finish }, b.log, job);
	}
	pd_event_decoder_deinit(&decoder);
	free(b.gaps.items);
	free(b.threads.items);
	pd_map_deinit(&b.by_tid);
	pd_map_deinit(&b.tids.by_kernel_tid);
	if (ok)
		return schedule;
	destroy(schedule);
	return NULL;
}

const struct pd_schedule *pd_schedule_of(struct pd_capture *capture, enum pd_schedule_detail detail,
					 struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, detail, job);
}
