/* `syscalls/`: what the threads asked of the kernel, and how long it took. */
#include "system/syscalls.h"

#include "base/cleanup.h"
#include "system/syscall_events.h"
#include "view/system/log_reader.h"
#include "view/system/system.h"

struct call_sum {
	struct pd_bytes name;
	uint64_t calls;
	uint64_t errors;
	bool is_seen;
	bool has_result;
	struct pd_duration_sum time;
};

static int compare_calls(const void *left, const void *right)
{
	const struct call_sum *a = left;
	const struct call_sum *b = right;
	return PD_ORDER(b->time.total, a->time.total)
		       ?: PD_ORDER(b->calls, a->calls) ?: pd_compare_bytes(a->name, b->name);
}

static void put_sum(struct pd_out *out, const struct call_sum *sum)
{
	pd_out_write(out, sum->name.data, sum->name.size);
	pd_out_cell(out, sum->calls, true);
	pd_out_cell(out, sum->errors, sum->has_result);
	pd_out_cell(out, sum->time.total, sum->time.is_known);
	pd_out_cell(out, sum->time.max, sum->time.is_known);
	pd_out_char(out, '\n');
}

static bool render_summary(struct pd_chunk *chunk)
{
	struct pd_error *err = &chunk->job->error;
	const struct pd_syscalls *syscalls = pd_syscalls_of(chunk->capture, chunk->job);
	PD_CLEANUP(pd_log_reader_deinit) struct pd_log_reader reader = { 0 };
	if (!syscalls || !pd_log_reader_init(&reader, chunk, &syscalls->log))
		return false;
	const struct pd_names *names = &syscalls->names.names;
	PD_AUTO_FREE struct call_sum *sums = pd_allocate(names->list.count, sizeof(*sums), err);
	if (!sums)
		return false;
	for (const struct pd_syscall *call; (call = pd_next_log_row(&reader));) {
		struct call_sum *sum = &sums[call->name];
		sum->name = names->list.items[call->name];
		sum->is_seen = true;
		sum->has_result |= call->has_exit;
		sum->calls +=
			!call->is_restarted && (call->has_entry || pd_can_pair_syscalls(syscalls));
		sum->errors += call->failed;
		pd_add_duration(&sum->time, call->duration);
	}
	qsort(sums, names->list.count, sizeof(*sums), compare_calls);
	pd_out_string(chunk->out, "syscall\tcalls\terrors\ttotal\tmax\n");
	for (size_t i = 0; i < names->list.count; i++) {
		if (sums[i].is_seen)
			put_sum(chunk->out, &sums[i]);
	}
	return !pd_failed(err);
}

static void put_result(const struct pd_syscall *call, const char *arch, struct pd_sink *sink)
{
	pd_put_int(sink, "result", call->result);
	const char *name = pd_error_name(arch, call->result);
	if (name && (call->failed || pd_is_restart(call->result)))
		pd_put_word(sink, call->failed ? "error" : "interrupted", name);
}

static bool render_calls(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	const struct pd_syscalls *syscalls = pd_syscalls_of(capture, chunk->job);
	const struct pd_tracepoints *tracepoints = pd_tracepoints_of(capture, chunk->job);
	PD_CLEANUP(pd_log_reader_deinit) struct pd_log_reader reader = { 0 };
	if (!syscalls || !tracepoints || !pd_log_reader_init(&reader, chunk, &syscalls->log))
		return false;
	reader.wants_records = true;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LOGFMT);
	for (const struct pd_syscall *call; (call = pd_next_log_row(&reader));) {
		struct pd_sample entry;
		struct pd_error damage;
		damage.cause = PD_OK;
		pd_begin_log_line(&reader, &call->row, &sink);
		pd_key(&sink, "syscall");
		pd_value_plain(&sink, syscalls->names.names.list.items[call->name]);
		pd_put_duration(&sink, "duration", call->duration);
		if (call->has_exit)
			put_result(call, capture->arch, &sink);
		if (call->is_restarted)
			pd_put_uint(&sink, "restarted", 1);
		if (!call->has_entry || !call->has_exit)
			pd_put_word(&sink, "missing", call->has_entry ? "exit" : "entry");
		if (call->has_entry && reader.record &&
		    pd_read_sample(&capture->events, reader.record, &entry, &damage))
			pd_describe_own_fields(tracepoints, &entry, &sink);
		pd_end_line(&sink);
	}
	return !pd_failed(&chunk->job->error);
}

const struct pd_row pd_syscalls_rows[] = {
	{ "summary", render_summary },
	{ "calls.txt", render_calls, .flags = PD_CHUNKED },
	{ 0 },
};

bool pd_offer_syscalls(struct pd_listing *listing)
{
	bool found;
	return pd_find_syscalls(listing->capture, &found, listing->job) &&
	       (!found || pd_offer(listing, NULL, listing->argument));
}

bool pd_report_syscalls(struct pd_chunk *chunk)
{
	bool found;
	if (!pd_find_syscalls(chunk->capture, &found, chunk->job) || !found)
		return !pd_failed(&chunk->job->error);
	const struct pd_syscalls *syscalls = pd_syscalls_of(chunk->capture, chunk->job);
	if (!syscalls)
		return false;
	const char *without_end = "calls that are not timed, as their exit is not in the capture";
	if (syscalls->is_sampled)
		without_end = "calls that are not timed, as only some were recorded (leave out -F)";
	else if (syscalls->some_cpus)
		without_end =
			"calls that are not timed, as only some CPUs were recorded (leave out -C)";
	pd_report_unmeasured(chunk, "syscall", without_end, syscalls->unmeasured.without_end);
	pd_report_unmeasured(chunk, "syscall",
			     "calls that are not timed, as they span lost records",
			     syscalls->unmeasured.across_losses);
	return true;
}
