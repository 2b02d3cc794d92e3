#include "profile/scan.h"

#include "base/cleanup.h"
#include "format/container/reader.h"

enum {
	POSTPONED_BYTES = 16 << 20, /* Shared out among the cores. */
	MOST_MATCHES = 1 << 16,
	PREFETCH_DISTANCE = 4, /* In records. */
	RECORDS_AT_ONCE = 64,
};

struct scan_worker {
	_Alignas(64) struct pd_observer *observer;
	pd_buffer buffer;
	/* Kernel samples that came before the kernel's symbols, and their bytes. */
	PD_VECTOR(struct pd_record) postponed;
	struct pd_arena copies;
	size_t postponed_bytes;
};

struct scan {
	const struct pd_query *query;
	pd_visitor *visit;
	void *context;
	size_t first_block;
	struct scan_worker workers[PD_MAX_THREADS];
};

static bool attach(struct pd_observer *observer, const struct pd_query *query, struct pd_job *job)
{
	const struct pd_profile_source *source = query->source;
	if (observer->matches.entries.count > MOST_MATCHES)
		pd_map_deinit(&observer->matches);
	observer->page.bytes.count = 0;
	observer->source_state = source->prepare ? source->prepare(query->capture, job) : NULL;
	return !pd_failed(&job->error);
}

/** False if the scan is to stop. */
static bool visit_records(const struct scan *scan, struct pd_observer *observer,
			  const struct pd_record *records, size_t count, struct pd_job *job)
{
	const struct pd_query *query = scan->query;
	bool prefetches = pd_has_many_threads(observer);
	for (size_t i = 0; i < count; i++) {
		if (prefetches && i + PREFETCH_DISTANCE < count)
			pd_prefetch_thread(observer, &records[i + PREFETCH_DISTANCE]);
		bool is_kept = pd_type_bit(records[i].type) & query->source->types &&
			       query->source->observe(observer, &records[i], job) &&
			       (!query->filter || pd_query_keeps(query, observer, job));
		if (is_kept ? !scan->visit(scan->context, observer, job) : pd_failed(&job->error))
			return false;
	}
	return true;
}

static bool postpone(struct scan_worker *worker, struct pd_record record, struct pd_error *err)
{
	uint8_t *copy = pd_arena_allocate(&worker->copies, record.bytes.size, err);
	if (!copy)
		return false;
	record.bytes.data = memcpy(copy, record.bytes.data, record.bytes.size);
	worker->postponed_bytes += sizeof(record) + record.bytes.size;
	return pd_push(&worker->postponed, record, err);
}

static bool scan_block(struct pd_step *step)
{
	struct scan *scan = step->context;
	struct scan_worker *worker = &scan->workers[step->worker];
	struct pd_capture *capture = scan->query->capture;
	struct pd_job *job = step->job;
	size_t block = scan->first_block + step->index;
	if (!pd_query_needs_block(scan->query, &capture->index.blocks.items[block]))
		return true;
	bool kernel_is_pending = pd_kernel_is_pending(worker->observer->cache.binaries) &&
				 worker->postponed_bytes < POSTPONED_BYTES / capture->pool.width;
	struct pd_reader reader = { .buffer = worker->buffer };
	struct pd_record records[RECORDS_AT_ONCE];
	size_t count = 0;
	bool ok = pd_reader_load(&reader, capture, block, PD_ALL_TYPES, job);
	while (ok && pd_reader_next(&reader, &records[count], &job->error)) {
		if (kernel_is_pending && pd_record_mode(&records[count]) == PD_MODE_KERNEL) {
			ok = postpone(worker, records[count], &job->error);
		} else if (++count == RECORDS_AT_ONCE) {
			ok = visit_records(scan, worker->observer, records, count, job);
			count = 0;
		}
	}
	if (!pd_failed(&job->error))
		visit_records(scan, worker->observer, records, count, job);
	worker->buffer = reader.buffer;
	return !pd_failed(&job->error);
}

static bool scan_postponed(struct pd_step *step)
{
	struct scan *scan = step->context;
	const struct scan_worker *worker = &scan->workers[step->index];
	return visit_records(scan, worker->observer, worker->postponed.items,
			     worker->postponed.count, step->job);
}

bool pd_scan_blocks(const struct pd_scan_plan *plan, pd_visitor *visit, void *context,
		    struct pd_job *job)
{
	const struct pd_query *query = plan->query;
	struct pd_capture *capture = query->capture;
	if (((plan->needs_symbols || query->needs_symbols) && !pd_prefetch_kernel(capture, job)) ||
	    !pd_index_finish(capture, job))
		return false;
	struct scan scan = { query, visit, context, plan->first_block };
	size_t blocks = PD_MIN(plan->end_block, capture->index.blocks.count) - plan->first_block;
	size_t width = PD_MIN(capture->pool.width, blocks);
	bool ok = true;
	for (size_t i = 0; ok && i < width; i++) {
		struct pd_observer *observer = pd_borrow_observer(capture, job);
		scan.workers[i].observer = observer;
		ok = observer && attach(observer, query, job);
		if (ok)
			observer->worker = i;
	}
	ok = ok && pd_parallel(&capture->pool, blocks, scan_block, &scan, job) &&
	     pd_parallel(&capture->pool, width, scan_postponed, &scan, job);
	for (struct scan_worker *worker = scan.workers; worker < scan.workers + width; worker++) {
		pd_return_observer(worker->observer);
		free(worker->buffer.items);
		free(worker->postponed.items);
		pd_arena_deinit(&worker->copies);
	}
	return ok;
}

bool pd_scan(const struct pd_query *query, bool needs_symbols, pd_visitor *visit, void *context,
	     struct pd_job *job)
{
	struct pd_scan_plan plan = { query, needs_symbols, .end_block = SIZE_MAX };
	return pd_scan_blocks(&plan, visit, context, job);
}

bool pd_scan_batch(const struct pd_query *query, struct pd_observer *observer, size_t number,
		   bool *past_end, pd_visitor *visit, void *context, struct pd_job *job)
{
	uint64_t types = query->source->types;
	struct pd_selection selection = { types == pd_type_bit(PD_RECORD_SAMPLE), PD_ANY_EVENT,
					  .times = &query->times };
	struct pd_batch batch PD_CLEANUP(pd_batch_deinit) = { 0 };
	const struct pd_order *order = pd_order_of(query->capture, job);
	if (!order || !attach(observer, query, job) ||
	    !pd_batch_load(&batch, order, number, selection, job))
		return false;
	*past_end = batch.past_end;
	const struct scan scan = { query, visit, context };
	visit_records(&scan, observer, batch.records.items, batch.records.count, job);
	return !pd_failed(&job->error);
}

bool pd_query_keeps_sample(const struct pd_query *query, struct pd_observer *observer,
			   const struct pd_record *record, struct pd_job *job)
{
	return !query->filter ||
	       (pd_observe_sample(observer, record, job) && pd_query_keeps(query, observer, job));
}
