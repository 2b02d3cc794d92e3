/*
 * The events are followed in time order. A wakeup or a switch-in that the filter drops gets a
 * stand-in if it lies next to a switch-out that is kept, so that the time between the two is still
 * known. Whatever else is dropped leaves a gap, which is marked before the thread's next event.
 */
#include "rewrite/export/slice_marks.h"

#include "base/cleanup.h"
#include "profile/scan.h"
#include "system/gaps.h"
#include "system/schedule_events.h"
#include "system/syscall_events.h"

/** Where a mark for a thread can go. */
struct place {
	bool is_set;
	bool is_other; /* The thread is not the one that the record was written in. */
	uint64_t record;
};

struct sliced_thread {
	int32_t tid;
	bool is_named; /* A kept tracepoint has both its tid and the kernel's number for it. */

	bool has_schedule_gap; /* That is not marked yet. */
	bool is_off;	       /* Its last switch was one out, and is kept. */
	uint64_t scheduled_at; /* The time of its last event of the scheduler. */
	/* Dropped since any gap, and in this order. They get stand-ins if a kept event follows. */
	struct place switch_in;
	struct place wakeup;

	bool has_syscall_gap;
	bool is_in_call; /* By an entry that is kept. */
	uint64_t called_at;
	bool process_lacks_calls; /* In a main thread. */
};

struct marker {
	struct pd_spooled_array *marks;
	const struct pd_slice *slice;
	bool keeps_payloads;
	struct pd_event_decoder decoder;
	struct pd_switch_sources sources;
	pd_time_gaps losses;
	struct pd_observer *observer;
	struct pd_namespace_tids tids;
	PD_MAP(struct sliced_thread) threads;
	/* The event that is being followed: */
	struct pd_trace_event event;
	bool is_kept;
	struct pd_error *err;
};

/** NULL for the idle task, and on failure. The pointer is valid until the next call. */
static struct sliced_thread *thread_of(struct marker *m, int32_t tid)
{
	if (tid <= 0 || tid >> PD_MARKED_TID_BITS)
		return NULL;
	struct sliced_thread *thread =
		pd_map_find(&m->threads, tid) ?: pd_map_add(&m->threads, tid, m->err);
	if (thread)
		thread->tid = tid;
	return thread;
}

static void put_mark(struct marker *m, int32_t tid, struct place place, enum pd_slice_mark mark)
{
	struct pd_record_marks *marks = pd_spooled_item(m->marks, place.record, m->err);
	if (!marks)
		return;
	struct pd_thread_marks *slot = place.is_other ? &marks->other : &marks->own;
	slot->tid = tid;
	slot->marks |= PD_BIT(mark);
}

static struct place own_place(const struct marker *m)
{
	return (struct place){ true, false, m->event.record };
}

static void open_gap(struct sliced_thread *thread)
{
	thread->has_schedule_gap = true;
	thread->is_off = false;
	thread->switch_in.is_set = false;
	thread->wakeup.is_set = false;
}

/** For the place of something that the slice will tell of the thread. */
static void close_gap(struct marker *m, struct sliced_thread *thread, struct place place)
{
	if (thread->has_schedule_gap)
		put_mark(m, thread->tid, place, PD_MARK_SCHEDULE_GAP);
	thread->has_schedule_gap = false;
}

static void stand_in(struct marker *m, struct sliced_thread *thread, struct place *place,
		     enum pd_slice_mark mark)
{
	if (!place->is_set)
		return;
	close_gap(m, thread, *place);
	put_mark(m, thread->tid, *place, mark);
	place->is_set = false;
}

static void keep(struct marker *m, struct sliced_thread *thread, struct place place)
{
	stand_in(m, thread, &thread->switch_in, PD_MARK_SWITCH_IN);
	stand_in(m, thread, &thread->wakeup, PD_MARK_WAKEUP);
	close_gap(m, thread, place);
}

/** The record that tells of a loss may come after the slice's time, and be dropped. */
static bool spans_loss(const struct marker *m, uint64_t *last_time)
{
	bool spans = *last_time && pd_spans_gap(&m->losses, *last_time, m->event.time);
	*last_time = m->event.time;
	return spans;
}

static void switch_in(struct marker *m, struct sliced_thread *thread, struct place place)
{
	/* Without a payload, only a switch record tells a preempted thread from one that slept. */
	bool can_stand_in = m->keeps_payloads || m->sources.has_records;
	if (thread->switch_in.is_set || !(m->is_kept || can_stand_in))
		open_gap(thread);
	thread->wakeup.is_set = false;
	if (m->is_kept)
		close_gap(m, thread, place);
	else if (can_stand_in)
		thread->switch_in = place;
	if (thread->is_off)
		stand_in(m, thread, &thread->switch_in, PD_MARK_SWITCH_IN);
	thread->is_off = false;
}

static void wake(struct marker *m, struct sliced_thread *thread, struct place place)
{
	if (m->is_kept) {
		keep(m, thread, place);
		return;
	}
	thread->wakeup = place;
	if (thread->is_off)
		stand_in(m, thread, &thread->wakeup, PD_MARK_WAKEUP);
}

static void switch_out(struct marker *m, struct sliced_thread *thread)
{
	if (m->is_kept)
		keep(m, thread, own_place(m));
	else
		open_gap(thread);
	thread->is_off = m->is_kept;
}

/** For the thread that a sched_switch goes to, or that is woken. */
static void follow_other(struct marker *m)
{
	const struct pd_trace_event *event = &m->event;
	struct sliced_thread *thread = thread_of(m, pd_tid_in_namespace(&m->tids, event->other));
	struct place place = { true, true, event->record };
	if (!thread)
		return;
	if (spans_loss(m, &thread->scheduled_at))
		open_gap(thread);
	if (m->is_kept && thread->tid != event->other && !thread->is_named) {
		/* Whoever reads the slice takes the kernel's number for another thread. */
		put_mark(m, event->other, place, PD_MARK_SCHEDULE_GAP);
		open_gap(thread);
	} else if (event->kind == PD_EVENT_WAKEUP) {
		wake(m, thread, place);
	} else {
		switch_in(m, thread, place);
	}
}

static void follow_schedule(struct marker *m, struct sliced_thread *thread)
{
	enum pd_trace_event_kind kind = m->event.kind;
	if (spans_loss(m, &thread->scheduled_at))
		open_gap(thread);
	thread->is_named |= m->is_kept && kind == PD_EVENT_SCHED_SWITCH;
	bool shows_return =
		m->sources.uses_samples && thread->is_off && kind != PD_EVENT_SCHEDULE_GAP;
	if (kind == PD_EVENT_SWITCH_IN || shows_return)
		switch_in(m, thread, own_place(m));
	if (pd_is_switch_out(kind))
		switch_out(m, thread);
	else if (m->is_kept)
		keep(m, thread, own_place(m));
	else if (kind != PD_EVENT_SWITCH_IN && kind != PD_EVENT_SAMPLE)
		open_gap(thread);
}

static void follow_syscall(struct marker *m, struct sliced_thread *thread)
{
	thread->has_syscall_gap |= spans_loss(m, &thread->called_at) || !m->is_kept;
	thread->is_in_call = m->is_kept && m->event.kind == PD_EVENT_SYSCALL_ENTRY;
	if (!m->is_kept) {
		struct sliced_thread *main_thread = thread_of(m, m->event.pid);
		if (main_thread)
			main_thread->process_lacks_calls = true;
	} else if (thread->has_syscall_gap) {
		put_mark(m, thread->tid, own_place(m), PD_MARK_SYSCALL_GAP);
		thread->has_syscall_gap = false;
	}
}

static void follow_own(struct marker *m, struct sliced_thread *thread)
{
	switch (m->event.kind) {
	case PD_EVENT_SYSCALL_ENTRY:
	case PD_EVENT_SYSCALL_EXIT:
	case PD_EVENT_SYSCALL_GAP:
		follow_syscall(m, thread);
		return;
	case PD_EVENT_FORK:
		*thread = (struct sliced_thread){ thread->tid, .has_schedule_gap = !m->is_kept };
		return;
	case PD_EVENT_EXEC:
		/* If another thread has called it, that entry may be among the dropped ones. */
		thread->has_syscall_gap |= thread->process_lacks_calls && !thread->is_in_call;
		break;
	case PD_EVENT_EXIT:
		thread->has_syscall_gap |= !m->is_kept;
		thread->is_in_call = false;
		break;
	default:
		break;
	}
	follow_schedule(m, thread);
}

static void follow(struct marker *m)
{
	const struct pd_trace_event *event = &m->event;
	if (event->kind == PD_EVENT_WAKEUP) {
		if (m->keeps_payloads)
			follow_other(m);
		return;
	}
	int32_t tid = pd_tid_of_event(&m->tids, event, m->err);
	/* A switch record tells of the same switch again. */
	if (!m->is_kept && m->sources.has_records && pd_is_switch_sample(event->kind))
		return;
	struct sliced_thread *thread = thread_of(m, tid);
	if (thread)
		follow_own(m, thread);
	if (event->kind == PD_EVENT_SCHED_SWITCH && m->sources.uses_next_pid && m->keeps_payloads)
		follow_other(m);
}

static bool is_kept(struct marker *m, const struct pd_record *record, struct pd_job *job)
{
	const struct pd_query *query = m->slice->query;
	struct pd_identity who;
	if (record->type == PD_RECORD_SAMPLE)
		return pd_query_keeps_sample(query, m->observer, record, job);
	pd_read_trailer(&query->capture->events, record, &who);
	return pd_slice_judge(m->slice, record, &who) == PD_KEEP;
}

static bool follow_all(struct marker *m, struct pd_job *job)
{
	struct pd_batch batch PD_CLEANUP(pd_batch_deinit) = { 0 };
	struct pd_selection selection = pd_decoded_records(&m->decoder);
	const struct pd_order *order = pd_order_of(m->decoder.capture, job);
	for (size_t number = 0; order && !batch.past_end && pd_keep_going(job); number++) {
		if (!pd_batch_load(&batch, order, number, selection, job))
			return false;
		pd_each(record, &batch.records) {
			if (!pd_decode_event(&m->decoder, record, &m->event))
				continue;
			m->is_kept = is_kept(m, record, job);
			follow(m);
		}
	}
	return !pd_failed(&job->error);
}

static bool prepare(struct marker *m, struct pd_capture *capture, bool has_switches,
		    struct pd_job *job)
{
	struct pd_coverage coverage;
	if (!pd_event_decoder_init(&m->decoder, capture, PD_SCHEDULE_TYPES, job) ||
	    !pd_find_coverage(capture, &coverage, job) || !pd_find_gaps(capture, &m->losses, job) ||
	    (m->keeps_payloads && !pd_choose_syscall_sources(&m->decoder, m->err)))
		return false;
	if (has_switches)
		m->sources = pd_choose_switch_sources(&m->decoder, &coverage);
	m->observer = pd_borrow_observer(capture, job);
	return m->observer;
}

bool pd_find_slice_marks(struct pd_spooled_array *marks, const struct pd_slice *slice,
			 bool keeps_payloads, struct pd_job *job)
{
	struct pd_capture *capture = slice->query->capture;
	bool has_switches;
	bool has_syscalls;
	marks->item_size = sizeof(struct pd_record_marks);
	if (!pd_find_switches(capture, PD_THOROUGHLY, &has_switches, job) ||
	    !pd_find_syscalls(capture, &has_syscalls, job))
		return false;
	if (!has_switches && !has_syscalls)
		return true;
	struct marker m = { marks, slice, keeps_payloads, .err = &job->error };
	bool ok = prepare(&m, capture, has_switches, job) && follow_all(&m, job) &&
		  pd_spooled_finish(marks, m.err);
	pd_event_decoder_deinit(&m.decoder);
	free(m.losses.items);
	pd_return_observer(m.observer);
	pd_map_deinit(&m.tids.by_kernel_tid);
	pd_map_deinit(&m.threads);
	return ok;
}
