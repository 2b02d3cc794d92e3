/* `binaries`: a row for each mapped file, which says why its frames have names or have none. */
#include "base/escape.h"
#include "base/number.h"
#include "format/analysis.h"
#include "stacks/functions.h"
#include "stacks/stack.h"
#include "view/profile/views.h"

enum {
	ROWS_PER_CHUNK = 1024
};

struct row {
	const struct pd_binary *binary;
	uint64_t samples;
};

typedef PD_VECTOR(struct row) row_list;

/** Stands for the addresses that lie in no mapping. */
static const struct pd_binary unmapped = {
	.status = PD_BINARY_MISSING,
	.name = { (const uint8_t *)PD_UNKNOWN_NAME, sizeof(PD_UNKNOWN_NAME) - 1 },
};

struct worker {
	_Alignas(64) row_list rows;
	struct pd_map places; /* From a binary to its row + 1. */
};

struct counting {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
	struct worker workers[PD_MAX_THREADS];
};

static bool add(struct worker *worker, const struct pd_binary *binary, uint64_t samples,
		struct pd_error *err)
{
	struct row row = { binary ?: &unmapped };
	uint64_t *place = pd_map_add(&worker->places, (uintptr_t)row.binary, err);
	if (!place || (!*place && !pd_push(&worker->rows, row, err)))
		return false;
	*place = *place ?: worker->rows.count;
	worker->rows.items[*place - 1].samples += samples;
	return true;
}

/** A sample counts for the binary of its ip. Its callers' binaries only get a row. */
static bool count_stack(void *context, size_t worker_number, struct pd_stack *stack,
			struct pd_job *job)
{
	struct worker *worker = &((struct counting *)context)->workers[worker_number];
	const struct pd_frame *frame =
		pd_find_frames(stack, job) ? pd_find_ip_frame(stack, job) : NULL;
	if (!frame || !add(worker, frame->callee->binary, 1, &job->error))
		return false;
	pd_each(caller, &stack->frames) {
		if ((*caller)->callee->binary != frame->callee->binary &&
		    !add(worker, (*caller)->callee->binary, 0, &job->error))
			return false;
		frame = *caller;
	}
	return true;
}

/** Memory that is no file has a row only if a frame lies in it. */
static bool add_file(struct pd_step *step)
{
	struct counting *counting = step->context;
	const struct pd_mapped_file *file = &counting->tasks->files.items[step->index];
	if (file->kind == PD_MAPPED_ANONYMOUS || file->kind == PD_MAPPED_KSYMBOL)
		return true;
	const struct pd_binary *binary =
		pd_binary_of(counting->binaries, (uint32_t)step->index, step->job);
	return binary && add(&counting->workers[step->worker], binary, 0, &step->job->error);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	if (a->samples != b->samples)
		return PD_ORDER(b->samples, a->samples);
	int order = pd_compare_bytes(a->binary->name, b->binary->name);
	order = order ?: pd_compare_bytes(a->binary->recorded_id, b->binary->recorded_id);
	order = order ?: pd_compare_bytes(a->binary->found_at, b->binary->found_at);
	return order ?: PD_ORDER(a->binary->status, b->binary->status);
}

static void destroy(void *result)
{
	free(((row_list *)result)->items);
	free(result);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct counting counting = { pd_tasks_of(capture, job) };
	counting.binaries = counting.tasks ? pd_binaries_of(capture, job) : NULL;
	bool ok = counting.binaries &&
		  pd_parallel(&capture->pool, counting.tasks->files.count, add_file, &counting,
			      job) &&
		  pd_scan_stacks(capture, PD_ALL_EVENTS, count_stack, &counting, job);
	struct worker *first = &counting.workers[0];
	for (struct worker *worker = first + 1; worker < first + PD_MAX_THREADS; worker++) {
		pd_each(row, &worker->rows)
			ok = ok && add(first, row->binary, row->samples, &job->error);
		free(worker->rows.items);
		pd_map_deinit(&worker->places);
	}
	pd_map_deinit(&first->places);
	row_list *rows = ok ? pd_allocate(1, sizeof(*rows), &job->error) : NULL;
	if (!rows) {
		free(first->rows.items);
		return NULL;
	}
	*rows = first->rows;
	pd_sort(rows, compare_rows);
	return rows;
}

static void put_row(struct pd_out *out, const struct row *row)
{
	const struct pd_binary *binary = row->binary;
	pd_out_string(out, pd_binary_status_name(binary->status));
	pd_out_char(out, '\t');
	pd_out_uint(out, row->samples);
	pd_out_char(out, '\t');
	pd_out_hex_bytes(out, binary->recorded_id);
	pd_out_char(out, '\t');
	pd_out_hex_bytes(out, binary->found_id);
	pd_out_char(out, '\t');
	pd_out_escaped(out, binary->name, "");
	pd_out_char(out, '\t');
	pd_out_escaped(out, binary->found_at, "");
	pd_out_char(out, '\n');
}

bool pd_render_binaries(struct pd_chunk *chunk)
{
	static const struct pd_analysis analysis = { build, destroy };
	const row_list *rows = pd_analyse(chunk->capture, &analysis, 0, chunk->job);
	if (!rows)
		return false;
	size_t first = chunk->number * ROWS_PER_CHUNK;
	size_t end = PD_MIN(first + ROWS_PER_CHUNK, rows->count);
	chunk->past_end = first > 0 && first >= end;
	if (first == 0)
		pd_out_string(chunk->out,
			      "status\tsamples\trecorded_id\tfound_id\tname\tfound_at\n");
	for (size_t i = first; i < end; i++)
		put_row(chunk->out, &rows->items[i]);
	return true;
}
