/* by/KEY: an event's weight by one key. A table is a row at the end, and a formatter. */
#include "base/number.h"
#include "profile/pattern.h"
#include "view/profile/names.h"
#include "view/profile/views.h"
#include "view/profile/weight_table.h"

#define NO_TIME UINT64_MAX

enum {
	LONGEST_PATTERN = 240 /* With its key, a filter must fit in a file's name. */
};

static void put_name_filter(struct pd_out *out, const char *key, struct pd_bytes name)
{
	struct pd_out measure = { .counting = true };
	pd_out_literal_pattern(&measure, name);
	pd_out_printf(out, "\t%s=", key);
	if (measure.size > LONGEST_PATTERN) {
		pd_out_char(out, '*');
		name = (struct pd_bytes){ name.data + name.size - LONGEST_PATTERN / 3,
					  LONGEST_PATTERN / 3 };
	}
	pd_out_literal_pattern(out, name);
}

static uint64_t label_by_pid(struct pd_observer *observer, uint64_t parameter, struct pd_job *job)
{
	return (uint32_t)observer->seen.pid;
}

static void put_process(struct pd_out *out, const struct pd_weight_context *context,
			const struct pd_weight_row *row)
{
	int32_t pid = (int32_t)row->key;
	const struct pd_process *process = pd_process_at(context->tasks, pid, PD_LAST_EPOCH);
	pd_out_printf(out, "%" PRId32 "\t", pid);
	if (process && process->ppid >= 0)
		pd_out_int(out, process->ppid);
	pd_out_char(out, '\t');
	pd_out_last_comm(out, context->tasks, pid, pid);
	pd_out_printf(out, "\tpid=%" PRId32, pid);
}

static uint64_t tid_of(const struct pd_weight_context *context, uint64_t key)
{
	return (uint32_t)key;
}

static void put_thread(struct pd_out *out, const struct pd_weight_context *context,
		       const struct pd_weight_row *row)
{
	int32_t pid = (int32_t)(row->key >> 32);
	int32_t tid = (int32_t)row->key;
	pd_out_printf(out, "%" PRId32 "\t%" PRId32 "\t", pid, tid);
	pd_out_last_comm(out, context->tasks, pid, tid);
	pd_out_char(out, '\t');
	if (row->has_namesake)
		pd_out_printf(out, "pid=%" PRId32 "/", pid);
	pd_out_printf(out, "tid=%" PRId32, tid);
}

static void put_comm(struct pd_out *out, const struct pd_weight_context *context,
		     const struct pd_weight_row *row)
{
	const struct pd_name *comm = pd_name_at(context->catalog, (uint32_t)row->key);
	pd_out_name(out, comm, "");
	put_name_filter(out, "comm", comm->text);
}

static uint64_t label_by_cpu(struct pd_observer *observer, uint64_t parameter, struct pd_job *job)
{
	return (uint64_t)pd_observed_cpu(&observer->seen);
}

static void put_cpu(struct pd_out *out, const struct pd_weight_context *context,
		    const struct pd_weight_row *row)
{
	pd_out_printf(out, "%" PRId64 "\tcpu=%" PRId64, (int64_t)row->key, (int64_t)row->key);
}

static struct pd_bytes binary_of(const struct pd_weight_context *context, uint64_t function)
{
	return pd_binary_name(pd_function_at(context->catalog, (uint32_t)function)->binary);
}

static int compare_binaries(const struct pd_weight_context *context, uint64_t a, uint64_t b)
{
	return pd_compare_bytes(binary_of(context, a), binary_of(context, b));
}

static uint64_t hash_base_name(const struct pd_weight_context *context, uint64_t key)
{
	return pd_hash(pd_last_component(binary_of(context, key)), 0);
}

static void put_binary(struct pd_out *out, const struct pd_weight_context *context,
		       const struct pd_weight_row *row)
{
	struct pd_bytes path = binary_of(context, row->key);
	struct pd_bytes base = pd_last_component(path);
	pd_out_escaped(out, path, "");
	put_name_filter(out, "binary", row->has_namesake || !base.size ? path : base);
}

/** The shortest of 1, 2, 5, 10, 20, ... ns that cuts the query's times into few enough steps. */
static uint64_t step_length(const struct pd_query *query)
{
	const struct pd_totals *totals = &query->capture->index.totals;
	uint64_t start = totals->first_time;
	uint64_t first = PD_MAX(query->times.first, start);
	uint64_t last = PD_MIN(query->times.last, totals->last_time);
	for (uint64_t power = 1;; power *= 10) {
		for (uint64_t step = power; step <= 5 * power;
		     step += step == power ? power : 3 * power) {
			if (first > last ||
			    (last - start) / step - (first - start) / step < PD_MOST_STEPS)
				return step;
		}
	}
}

static uint64_t label_by_step(struct pd_observer *observer, uint64_t step, struct pd_job *job)
{
	uint64_t start = observer->capture->index.totals.first_time;
	uint64_t time = observer->seen.moment.time;
	if (!time)
		return NO_TIME;
	return time > start ? (time - start) / step : 0;
}

/** With as many decimals as the step has. */
static void put_seconds(struct pd_out *out, uint64_t time, uint64_t step)
{
	size_t decimals = 9;
	while (decimals && step % pd_powers_of_ten[10 - decimals] == 0)
		decimals--;
	pd_out_uint(out, time / pd_powers_of_ten[9]);
	if (decimals)
		pd_out_printf(out, ".%0*" PRIu64, (int)decimals,
			      time % pd_powers_of_ten[9] / pd_powers_of_ten[9 - decimals]);
}

static void put_step(struct pd_out *out, const struct pd_weight_context *context,
		     const struct pd_weight_row *row)
{
	uint64_t step = context->parameter;
	if (row->key == NO_TIME) {
		pd_out_string(out, "\t\ttime!=..");
		return;
	}
	put_seconds(out, row->key * step, step);
	pd_out_char(out, '\t');
	put_seconds(out, (row->key + 1) * step, step);
	pd_out_string(out, "\ttime=");
	if (row->key) {
		put_seconds(out, row->key * step, step);
		pd_out_char(out, 's');
	}
	pd_out_string(out, "..");
	put_seconds(out, (row->key + 1) * step, step);
	pd_out_char(out, 's');
}

static const struct pd_location *location_of(const struct pd_weight_context *context, uint64_t key)
{
	return pd_location_at(context->catalog, (uint32_t)key);
}

static int compare_lines(const struct pd_weight_context *context, uint64_t left, uint64_t right)
{
	const struct pd_source_line *a = location_of(context, left)->lines;
	const struct pd_source_line *b = location_of(context, right)->lines;
	return strcmp(a->file ?: "", b->file ?: "") ?: PD_ORDER(a->line, b->line) ?:
		       pd_compare_functions(a->function, b->function);
}

static void put_line(struct pd_out *out, const struct pd_weight_context *context,
		     const struct pd_weight_row *row)
{
	const struct pd_source_line *innermost = location_of(context, row->key)->lines;
	pd_out_source(out, innermost->file, innermost->line);
	pd_out_char(out, '\t');
	pd_out_function_columns(out, innermost->function);
}

static void put_address(struct pd_out *out, const struct pd_weight_context *context,
			const struct pd_weight_row *row)
{
	const struct pd_location *location = location_of(context, row->key);
	pd_out_printf(out, "0x%" PRIx64 "\t", location->elf_address);
	pd_out_function_columns(out, location->lines[location->line_count - 1].function);
}

static const struct pd_breakdown by_ip = { PD_BY_LOCATION, .only_ip = true };

#define BREAKDOWN(...) (&(const struct pd_breakdown){ __VA_ARGS__ })

static const struct pd_weight_table tables[] = {
	{ "process", "pid\tppid\tcomm\twhere", BREAKDOWN(.label = label_by_pid), put_process },
	{ "thread", "pid\ttid\tcomm\twhere", BREAKDOWN(.label = pd_label_by_thread), put_thread,
	  .short_name = tid_of },
	{ "comm", "comm\twhere", BREAKDOWN(.by_comm = true), put_comm },
	{ "cpu", "cpu\twhere", BREAKDOWN(.label = label_by_cpu), put_cpu, PD_SAMPLE_CPU },
	{ "binary", "binary\twhere",
	  BREAKDOWN(.label = pd_label_by_ip_function, .label_needs_symbols = true), put_binary,
	  PD_SAMPLE_IP, compare_binaries, hash_base_name },
	{ "time", "start\tend\twhere", BREAKDOWN(.label = label_by_step, .parameter = step_length),
	  put_step, PD_SAMPLE_TIME, .is_series = true },
	{ "line", "source\tsymbol\tbinary", &by_ip, put_line, PD_SAMPLE_IP, compare_lines },
	{ "address", "address\tsymbol\tbinary", &by_ip, put_address, PD_SAMPLE_IP },
};

static bool offer_tables(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	if (!pd_index_finish(capture, listing->job))
		return false;
	const struct pd_event *event = capture->events.list[listing->argument];
	uint64_t fields = event->attr.sample_type;
	/* Steps count from the first sample. */
	if (capture->index.totals.first_time > capture->index.totals.last_time)
		fields &= ~(uint64_t)PD_SAMPLE_TIME;
	for (uint64_t i = 0; i < PD_COUNT(tables); i++) {
		if ((~fields & tables[i].needed_field) == 0 &&
		    !pd_offer(listing, tables[i].name, i << 32 | listing->argument))
			return false;
	}
	return true;
}

static bool render_table(struct pd_chunk *chunk)
{
	return pd_render_weight_table(chunk, &tables[chunk->argument >> 32],
				      (uint32_t)chunk->argument);
}

const struct pd_row pd_by_rows[] = {
	{ .render = render_table, .offer = offer_tables, .flags = PD_CHUNKED | PD_LIMITED },
	{ 0 },
};
