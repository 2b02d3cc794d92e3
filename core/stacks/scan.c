#include "format/container/reader.h"
#include "stacks/readings.h"
#include "stacks/stack.h"

enum {
	ASIDE_BYTES = 16 << 20 /* Shared out among the cores. */
};

struct lane {
	_Alignas(64) struct pd_stack *stack;
	pd_buffer buffer;
	/* Kernel samples that came before the kernel's symbols, and their bytes. */
	PD_VECTOR(struct pd_record) aside;
	struct pd_arena copies;
	size_t aside_bytes;
};

struct scan {
	struct pd_capture *capture;
	uint64_t events; /* As in pd_block. */
	pd_bunch_visitor *visit;
	void *context;
	struct lane lanes[PD_MAX_THREADS];
};

static bool visit_bunch(struct scan *scan, size_t lane, struct pd_bunch bunch, struct pd_job *job)
{
	return scan->visit(scan->context, lane, scan->lanes[lane].stack, bunch, job);
}

static bool put_aside(struct lane *lane, struct pd_record record, struct pd_error *err)
{
	uint8_t *copy = pd_arena_allocate(&lane->copies, record.bytes.size, err);
	if (!copy)
		return false;
	record.bytes.data = memcpy(copy, record.bytes.data, record.bytes.size);
	lane->aside_bytes += sizeof(record) + record.bytes.size;
	return pd_push(&lane->aside, record, err);
}

static void visit_block(struct scan *scan, size_t lane_number, struct pd_reader *reader,
			struct pd_job *job)
{
	struct lane *lane = &scan->lanes[lane_number];
	bool kernel_waits = pd_kernel_is_pending(lane->stack->cache.binaries) &&
			    lane->aside_bytes < ASIDE_BYTES / scan->capture->pool.width;
	struct pd_record samples[PD_BUNCH_SIZE] = { 0 };
	size_t count = 0;
	for (bool ok = true; ok && pd_reader_next(reader, &samples[count], &job->error);) {
		if (samples[count].type != PD_RECORD_SAMPLE)
			continue;
		if (kernel_waits && pd_record_mode(&samples[count]) == PD_MODE_KERNEL) {
			ok = put_aside(lane, samples[count], &job->error);
		} else if (++count == PD_BUNCH_SIZE) {
			ok = visit_bunch(scan, lane_number, (struct pd_bunch){ samples, count },
					 job);
			count = 0;
		}
	}
	if (!pd_failed(&job->error))
		visit_bunch(scan, lane_number, (struct pd_bunch){ samples, count }, job);
}

static bool scan_block(struct pd_step *step)
{
	struct scan *scan = step->context;
	struct pd_job *job = step->job;
	const struct pd_block *block = &scan->capture->index.blocks.items[step->index];
	if (!(block->events & scan->events))
		return true;
	struct pd_reader reader = { .buffer = scan->lanes[step->worker].buffer };
	if (pd_reader_load(&reader, scan->capture, step->index, PD_ALL_TYPES, job))
		visit_block(scan, step->worker, &reader, job);
	scan->lanes[step->worker].buffer = reader.buffer;
	return !pd_failed(&job->error);
}

static bool scan_aside(struct pd_step *step)
{
	struct scan *scan = step->context;
	const struct lane *lane = &scan->lanes[step->index];
	for (size_t first = 0; first < lane->aside.count; first += PD_BUNCH_SIZE) {
		struct pd_bunch bunch = { lane->aside.items + first,
					  PD_MIN(lane->aside.count - first, PD_BUNCH_SIZE) };
		if (!visit_bunch(scan, step->index, bunch, step->job))
			return false;
	}
	return true;
}

static void deinit_lane(struct lane *lane)
{
	pd_return_stack(lane->stack);
	free(lane->buffer.items);
	free(lane->aside.items);
	pd_arena_deinit(&lane->copies);
}

bool pd_scan_bunches(struct pd_capture *capture, size_t event, pd_bunch_visitor *visit,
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
		scan.lanes[lane].stack = pd_borrow_stack(capture, job);
		ok = scan.lanes[lane].stack;
	}
	ok = ok && pd_parallel(&capture->pool, blocks, scan_block, &scan, job) &&
	     pd_parallel(&capture->pool, lanes, scan_aside, &scan, job);
	for (size_t lane = 0; lane < lanes; lane++)
		deinit_lane(&scan.lanes[lane]);
	return ok;
}

struct visitor {
	pd_stack_visitor *visit;
	void *context;
};

static bool visit_stacks(void *context, size_t lane, struct pd_stack *stack, struct pd_bunch bunch,
			 struct pd_job *job)
{
	const struct visitor *visitor = context;
	for (size_t i = 0; i < bunch.count && !pd_failed(&job->error); i++) {
		if (pd_read_stack(stack, &bunch.samples[i], job))
			visitor->visit(visitor->context, lane, stack, job);
	}
	return !pd_failed(&job->error);
}

bool pd_scan_stacks(struct pd_capture *capture, size_t event, pd_stack_visitor *visit,
		    void *context, struct pd_job *job)
{
	struct visitor visitor = { visit, context };
	return pd_scan_bunches(capture, event, visit_stacks, &visitor, job);
}
