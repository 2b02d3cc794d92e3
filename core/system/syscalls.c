#include "system/syscalls.h"

#include "format/analysis.h"
#include "format/records/mapping.h"
#include "system/coverage.h"
#include "system/gaps.h"
#include "system/syscall_events.h"

enum {
	MAX_ERRNO = 4095,
	/* What sigreturn leaves as the call's number, so that nothing is restarted. */
	NO_NUMBER = -1,
};

struct calling_thread {
	enum {
		OUTSIDE,
		INSIDE,
		INTERRUPTED, /* Its last call may be restarted. */
		FORKED,	     /* It starts by returning from its parent's call. */
	} status;
	bool in_exec; /* That call may return under another architecture's number. */
	/* Of its last call: */
	int32_t number;
	uint32_t name;
	uint64_t row;
	uint64_t since;
};

struct syscall_builder {
	struct pd_syscalls *syscalls;
	struct pd_log *log;
	const struct pd_event_decoder *decoder;
	pd_time_gaps gaps;
	PD_VECTOR(struct calling_thread) threads; /* Numbered as in the log. */
	PD_MAP(uint32_t) by_tid;
	PD_MAP(bool) is_32_bit;	    /* These two are by pid. */
	PD_MAP(uint32_t) last_exec; /* The thread that called it. */
};

static bool is_32_bit(const struct syscall_builder *b, int32_t pid)
{
	const bool *found = pd_map_find(&b->is_32_bit, pid);
	return found && *found;
}

static bool set_32_bit(struct syscall_builder *b, int32_t pid, bool value, struct pd_error *err)
{
	bool *slot = pd_map_add(&b->is_32_bit, pid, err);
	if (slot)
		*slot = value;
	return slot;
}

static struct calling_thread *thread_of(struct syscall_builder *b,
					const struct pd_trace_event *event, struct pd_error *err)
{
	uint32_t *number = pd_map_find(&b->by_tid, event->tid);
	if (!number || event->kind == PD_EVENT_FORK) {
		struct pd_log_thread added = { event->pid, event->tid };
		number = pd_map_add(&b->by_tid, event->tid, err);
		if (!number || !pd_push(&b->threads, (struct calling_thread){ OUTSIDE }, err) ||
		    !pd_push(&b->log->threads, added, err))
			return NULL;
		*number = b->threads.count - 1;
	}
	return &b->threads.items[*number];
}

static bool is_called(const struct syscall_builder *b, size_t name, const char *text)
{
	return pd_bytes_equal(b->syscalls->names.names.list.items[name], pd_bytes_of(text));
}

static struct pd_syscall *log_call(struct syscall_builder *b, struct calling_thread *thread,
				   const struct pd_trace_event *event, struct pd_error *err)
{
	size_t name = pd_name_syscall(&b->syscalls->names, event->other, is_32_bit(b, event->pid),
				      pd_traced_syscall_name(b->decoder, event), err);
	struct pd_syscall *call =
		name == PD_NO_NAME ? NULL
				   : pd_spooled_item(&b->log->rows, b->log->row_count++, err);
	if (!call)
		return NULL;
	call->row = (struct pd_log_row){ event->time, event->record, event->cpu,
					 thread - b->threads.items };
	call->has_entry = event->kind == PD_EVENT_SYSCALL_ENTRY;
	call->is_restarted = call->has_entry && thread->status == INTERRUPTED &&
			     (name == thread->name || is_called(b, name, "restart_syscall"));
	call->name = call->is_restarted ? thread->name : name;
	call->duration = PD_UNKNOWN_DURATION;
	*thread = (struct calling_thread){
		INSIDE, false, event->other, call->name, b->log->row_count - 1, event->time
	};
	return call;
}

/** For a call whose exit is not in the capture, though the thread lives on. */
static void abandon_call(struct syscall_builder *b, struct calling_thread *thread, uint64_t now)
{
	if (thread->status != INSIDE)
		return;
	if (pd_spans_gap(&b->gaps, thread->since, now))
		b->syscalls->unmeasured.across_losses++;
	else
		b->syscalls->unmeasured.without_end++;
	thread->status = OUTSIDE;
}

static bool leave_call(struct syscall_builder *b, struct calling_thread *thread,
		       const struct pd_trace_event *event, struct pd_error *err)
{
	bool has_entry =
		thread->status == INSIDE && event->time >= thread->since &&
		(event->other == thread->number || event->other == NO_NUMBER || thread->in_exec) &&
		pd_can_pair_syscalls(b->syscalls) &&
		!pd_spans_gap(&b->gaps, thread->since, event->time);
	if (thread->status == FORKED && event->value == 0) {
		thread->status = OUTSIDE;
		return true;
	}
	if (!has_entry) {
		abandon_call(b, thread, event->time);
		if (event->other == NO_NUMBER)
			return true;
	}
	struct pd_syscall *call = has_entry ? pd_spooled_item(&b->log->rows, thread->row, err)
					    : log_call(b, thread, event, err);
	if (!call)
		return false;
	if (has_entry)
		call->duration = event->time - thread->since;
	/* What sigreturn gives back is a register of the code that the signal interrupted. */
	bool is_negative = event->value < 0 && event->value >= -MAX_ERRNO &&
			   event->other != NO_NUMBER && !is_called(b, call->name, "rt_sigreturn");
	bool interrupted = is_negative && pd_is_restart(event->value);
	call->has_exit = true;
	call->result = event->value;
	call->failed = is_negative && !interrupted;
	thread->status = interrupted ? INTERRUPTED : OUTSIDE;
	return true;
}

static bool enter_call(struct syscall_builder *b, struct calling_thread *thread,
		       const struct pd_trace_event *event, struct pd_error *err)
{
	abandon_call(b, thread, event->time);
	if (!log_call(b, thread, event, err))
		return false;
	if (!pd_starts_with(b->syscalls->names.names.list.items[thread->name], "execve"))
		return true;
	uint32_t *caller = pd_map_add(&b->last_exec, event->pid, err);
	if (caller)
		*caller = thread - b->threads.items;
	return caller;
}

/** Whichever thread calls exec, it returns with the main thread's tid. */
static void follow_exec(struct syscall_builder *b, struct calling_thread *main_thread, int32_t pid)
{
	const uint32_t *number = pd_map_find(&b->last_exec, pid);
	struct calling_thread *caller = number ? &b->threads.items[*number] : main_thread;
	if (caller != main_thread && caller->status == INSIDE) {
		*main_thread = *caller;
		caller->status = OUTSIDE;
	}
	main_thread->in_exec = true;
}

static bool apply(void *context, const struct pd_trace_event *event, struct pd_error *err)
{
	struct syscall_builder *b = context;
	if (event->kind == PD_EVENT_VDSO)
		return set_32_bit(b, event->pid, (uint64_t)event->value <= UINT32_MAX, err);
	/* A slice's marks for the scheduler do not tell a thread's pid. */
	if (event->kind == PD_EVENT_SCHEDULE_GAP || event->kind == PD_EVENT_WAKEUP ||
	    event->kind == PD_EVENT_SWITCH_IN)
		return true;
	struct calling_thread *thread = thread_of(b, event, err);
	if (!thread)
		return false;
	switch (event->kind) {
	case PD_EVENT_SYSCALL_ENTRY:
		return enter_call(b, thread, event, err);
	case PD_EVENT_SYSCALL_EXIT:
		return leave_call(b, thread, event, err);
	case PD_EVENT_FORK:
		thread->status = FORKED;
		return set_32_bit(b, event->pid, is_32_bit(b, event->other), err);
	case PD_EVENT_EXEC:
		follow_exec(b, thread, event->pid);
		return true;
	case PD_EVENT_SYSCALL_GAP:
		abandon_call(b, thread, event->time);
		thread->status = OUTSIDE;
		return true;
	default:
		/* exit never returns, and nor does a call that the thread is killed in. */
		thread->status = OUTSIDE;
		return true;
	}
}

static bool finish(void *context, struct pd_error *err)
{
	struct syscall_builder *b = context;
	pd_each(thread, &b->threads)
		abandon_call(b, thread, UINT64_MAX);
	return true;
}

static bool is_sampled(const struct pd_event_decoder *decoder)
{
	for (size_t i = 0; i < decoder->capture->events.count; i++) {
		if (decoder->layouts[i].kind && pd_is_sampled(decoder->capture->events.list[i]))
			return true;
	}
	return false;
}

static void destroy(void *result)
{
	struct pd_syscalls *syscalls = result;
	pd_log_deinit(&syscalls->log);
	pd_syscall_names_deinit(&syscalls->names);
	free(syscalls);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_syscalls *syscalls = pd_allocate(1, sizeof(*syscalls), &job->error);
	if (!syscalls)
		return NULL;
	struct pd_event_decoder decoder;
	struct pd_coverage coverage;
	struct syscall_builder b = { syscalls, &syscalls->log, &decoder };
	syscalls->names.arch = capture->arch;
	bool ok = pd_event_decoder_init(&decoder, capture, PD_LIFE_TYPES | PD_MAPPING_TYPES, job) &&
		  pd_find_coverage(capture, &coverage, job) &&
		  pd_find_gaps(capture, &b.gaps, job) &&
		  pd_choose_syscall_sources(&decoder, &job->error);
	if (ok) {
		syscalls->is_sampled = is_sampled(&decoder);
		syscalls->some_cpus = coverage.some_cpus;
		ok = pd_replay(&decoder, (struct pd_model){ &b, apply, finish }, b.log, job);
	}
	pd_event_decoder_deinit(&decoder);
	free(b.gaps.items);
	free(b.threads.items);
	pd_map_deinit(&b.by_tid);
	pd_map_deinit(&b.is_32_bit);
	pd_map_deinit(&b.last_exec);
	if (ok)
		return syscalls;
	destroy(syscalls);
	return NULL;
}

const struct pd_syscalls *pd_syscalls_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
