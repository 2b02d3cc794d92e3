#include "format/reader.h"
#include "stacks/readings.h"
#include "stacks/stack.h"

struct scan {
	struct pd_capture *capture;
	uint64_t events; /* As in pd_block. */
	bool (*visit)(void *context, size_t lane, struct pd_stack *stack, struct pd_reader *reader,
		      struct pd_job *job);
	void *context;
	struct pd_stack *stacks[PD_MAX_THREADS];
	pd_buffer buffers[PD_MAX_THREADS];
};

static bool scan_block(struct pd_step *step)
{
	struct scan *scan = step->context;
	struct pd_job *job = step->job;
	const struct pd_block *block = &scan->capture->index.blocks.items[step->index];
	if (!(block->events & scan->events))
		return true;
	struct pd_reader reader = { .buffer = scan->buffers[step->lane] };
	if (pd_reader_load(&reader, scan->capture, step->index, PD_ALL_TYPES, job))
		scan->visit(scan->context, step->lane, scan->stacks[step->lane], &reader, job);
	scan->buffers[step->lane] = reader.buffer;
	return !pd_failed(&job->error);
}

bool pd_scan_blocks(struct pd_capture *capture, size_t event,
		    bool (*visit)(void *context, size_t lane, struct pd_stack *stack,
				  struct pd_reader *reader, struct pd_job *job),
		    void *context, struct pd_job *job)
{
	if (!pd_index_finish(capture, job))
		return false;
	bool all = event == PD_ALL_EVENTS || pd_capture_has_readings(capture);
	struct scan scan = { capture, all ? UINT64_MAX : PD_BIT(event % 64), visit, context };
	size_t blocks = capture->index.blocks.count;
	size_t lanes = PD_MIN(capture->pool.width, blocks);
	bool ok = true;
	for (size_t lane = 0; ok && lane < lanes; lane++) {
		scan.stacks[lane] = pd_borrow_stack(capture, job);
		ok = scan.stacks[lane];
	}
	ok = ok && pd_parallel(&capture->pool, blocks, scan_block, &scan, job);
	for (size_t lane = 0; lane < lanes; lane++) {
		pd_return_stack(scan.stacks[lane]);
		free(scan.buffers[lane].items);
	}
	return ok;
}

struct visitor {
	bool (*visit)(void *context, size_t lane, struct pd_stack *stack, struct pd_job *job);
	void *context;
};

static bool visit_samples(void *context, size_t lane, struct pd_stack *stack,
			  struct pd_reader *reader, struct pd_job *job)
{
	const struct visitor *visitor = context;
	struct pd_record record = { 0 };
	while (!pd_failed(&job->error) && pd_reader_next(reader, &record, &job->error)) {
		if (record.type == PD_RECORD_SAMPLE && pd_read_stack(stack, &record, job))
			visitor->visit(visitor->context, lane, stack, job);
	}
	return !pd_failed(&job->error);
}

bool pd_scan_stacks(struct pd_capture *capture, size_t event,
		    bool (*visit)(void *context, size_t lane, struct pd_stack *stack,
				  struct pd_job *job),
		    void *context, struct pd_job *job)
{
	struct visitor visitor = { visit, context };
	return pd_scan_blocks(capture, event, visit_samples, &visitor, job);
}
