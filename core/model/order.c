/* Builds the time order. */
#include "format/analysis.h"
#include "format/container/reader.h"
#include "format/records/describe.h"
#include "model/order_keys.h"

enum {
	BLOCKS_PER_RUN = 8,
	BYTES_PER_MARK = 8 << 10,
	/* Text with symbols is many times larger than its records, and should stay in the cache. */
	BYTES_PER_BATCH = 64 << 10,
	MAX_KEYS_IN_MEMORY = 1 << 20
};

struct order_worker {
	struct pd_reader reader;
	pd_sort_keys keys;
	pd_sort_keys spare;
};

struct order_builder {
	struct pd_order *order;
	struct order_worker workers[PD_MAX_THREADS];
};

bool pd_record_time(struct pd_capture *capture, const struct pd_record *record, uint64_t *time)
{
	if (record->type == PD_RECORD_SAMPLE) {
		bool stray;
		return pd_sample_time(pd_event_of(&capture->events, record, &stray), record, time);
	}
	struct pd_identity identity;
	pd_identify(capture, record, &identity);
	if (identity.has & PD_HAS_TIME)
		*time = identity.time;
	return identity.has & PD_HAS_TIME;
}

static const struct pd_sort_key *end_of_stretch(const struct pd_sort_key *at,
						const struct pd_sort_key *end)
{
	if (at == end)
		return end;
	while (at + 1 < end && at[0].at.time <= at[1].at.time)
		at++;
	return at + 1;
}

static void merge(const struct pd_sort_key *left, const struct pd_sort_key *middle,
		  const struct pd_sort_key *end, struct pd_sort_key *out)
{
	const struct pd_sort_key *right = middle;
	while (left < middle && right < end) {
		/* CPUs take turns at random, so a branch here would mostly be mispredicted. */
		bool from_right = right->at.time < left->at.time;
		*out++ = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	out = mempcpy(out, left, (size_t)(middle - left) * sizeof(*out));
	memcpy(out, right, (size_t)(end - right) * sizeof(*out));
}

bool pd_sort_by_time(pd_sort_keys *keys, pd_sort_keys *spare, struct pd_error *err)
{
	for (size_t merges = 2; merges > 1 && keys->count > 1;) {
		const struct pd_sort_key *end = keys->items + keys->count;
		if (!pd_reserve(spare, keys->count, err))
			return false;
		merges = 0;
		for (const struct pd_sort_key *left = keys->items; left < end; merges++) {
			const struct pd_sort_key *middle = end_of_stretch(left, end);
			if (merges == 0 && middle == end)
				return true;
			const struct pd_sort_key *stop = end_of_stretch(middle, end);
			merge(left, middle, stop, spare->items + (left - keys->items));
			left = stop;
		}
		pd_sort_keys merged = { spare->items, keys->count, spare->capacity };
		*spare = *keys;
		*keys = merged;
	}
	return true;
}

static bool add_block_keys(struct order_worker *worker, struct pd_capture *capture, size_t block,
			   struct pd_job *job)
{
	struct pd_reader *reader = &worker->reader;
	if (!pd_reader_load(reader, capture, block, PD_ALL_TYPES, job))
		return false;
	size_t first = worker->keys.count;
	uint64_t time = reader->block.time_before;
	struct pd_record record;
	for (size_t at = 0; pd_reader_next(reader, &record, &job->error); at = reader->next) {
		size_t size =
			(size_t)(record.bytes.data - reader->buffer.items) - at + record.bytes.size;
		uint32_t index = PD_NOT_A_SAMPLE;
		if (record.type == PD_RECORD_SAMPLE) {
			bool stray;
			const struct pd_event *event =
				pd_event_of(&capture->events, &record, &stray);
			pd_sample_time(event, &record, &time);
			index = event ? (uint32_t)event->index : PD_MAX_EVENTS;
		} else {
			pd_record_time(capture, &record, &time);
		}
		struct pd_sort_key key = { { time, (uint32_t)block, (uint32_t)at },
					   index,
					   (uint16_t)(worker->keys.count - first),
					   size <= UINT16_MAX ? (uint16_t)size : 0 };
		if (!pd_push(&worker->keys, key, &job->error))
			return false;
	}
	if (worker->keys.count - first != reader->block.records)
		return pd_fail_changed(&job->error);
	return true;
}

static bool add_marks(struct pd_sorted_run *run, const pd_sort_keys *keys, struct pd_error *err)
{
	for (size_t i = 0; i < keys->count;) {
		struct pd_mark mark = { keys->items[i].at, (uint32_t)i };
		for (; i < keys->count && mark.bytes < BYTES_PER_MARK; i++)
			mark.bytes += keys->items[i].size ?: PD_BLOCK_SIZE;
		run->last = keys->items[i - 1].at;
		if (!pd_push(&run->marks, mark, err))
			return false;
	}
	return true;
}

static bool make_run(struct pd_step *step)
{
	struct order_builder *builder = step->context;
	struct pd_order *order = builder->order;
	struct pd_sorted_run *run = &order->runs[step->index];
	struct order_worker *worker = &builder->workers[step->worker];
	struct pd_error *err = &step->job->error;
	size_t first = step->index * BLOCKS_PER_RUN;
	size_t end = PD_MIN(first + BLOCKS_PER_RUN, order->capture->index.blocks.count);
	worker->keys.count = 0;
	for (size_t block = first; block < end; block++) {
		if (!add_block_keys(worker, order->capture, block, step->job))
			return false;
	}
	if (!pd_sort_by_time(&worker->keys, &worker->spare, err) ||
	    !add_marks(run, &worker->keys, err))
		return false;
	run->first_key = order->capture->index.blocks.items[first].first_record;
	run->key_count = worker->keys.count;
	size_t size = run->key_count * sizeof(struct pd_sort_key);
	return pd_spool_write(&order->keys, run->first_key * sizeof(struct pd_sort_key),
			      worker->keys.items, size, err);
}

static void bound_runs(struct pd_order *order)
{
	uint64_t latest = 0;
	uint64_t earliest = UINT64_MAX;
	for (size_t i = 0; i < order->run_count; i++) {
		struct pd_sorted_run *from_end = &order->runs[order->run_count - 1 - i];
		latest = PD_MAX(latest, order->runs[i].last.time);
		if (from_end->marks.count)
			earliest = PD_MIN(earliest, from_end->marks.items[0].at.time);
		order->runs[i].latest_so_far = latest;
		from_end->earliest_from_here = earliest;
	}
}

static int compare_marks(const void *left, const void *right)
{
	const struct pd_mark *a = left;
	const struct pd_mark *b = right;
	return pd_is_before(a->at, b->at) ? -1 : pd_is_before(b->at, a->at);
}

static bool cut_batches(struct pd_order *order, struct pd_error *err)
{
	PD_VECTOR(struct pd_mark) marks = { 0 };
	for (size_t i = 0; i < order->run_count && !pd_failed(err); i++) {
		pd_each(mark, &order->runs[i].marks)
			(void)pd_push(&marks, *mark, err);
	}
	pd_sort(&marks, compare_marks);
	/* Where samples share call chains that lie elsewhere, few bytes make much text. */
	size_t full = pd_index_types_seen(&order->capture->index) & PD_CHAIN_TYPES
			      ? BYTES_PER_MARK
			      : BYTES_PER_BATCH;
	size_t bytes = full;
	pd_each(mark, &marks) {
		if (bytes >= full && pd_push(&order->batch_starts, mark->at, err))
			bytes = 0;
		bytes += mark->bytes;
	}
	free(marks.items);
	return !pd_failed(err);
}

static void destroy(void *result)
{
	struct pd_order *order = result;
	for (size_t i = 0; order->runs && i < order->run_count; i++)
		free(order->runs[i].marks.items);
	free(order->runs);
	free(order->batch_starts.items);
	pd_spool_deinit(&order->keys);
	free(order);
}

static bool make_room_for_keys(struct pd_order *order, uint64_t count, struct pd_error *err)
{
	uint64_t size = count * sizeof(struct pd_sort_key);
	order->keys.memory_limit = count > MAX_KEYS_IN_MEMORY ? 0 : size;
	return pd_spool_extend(&order->keys, size, err);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_order *order =
		pd_index_finish(capture, job) ? pd_allocate(1, sizeof(*order), err) : NULL;
	if (!order)
		return NULL;
	order->capture = capture;
	order->run_count = (capture->index.blocks.count + BLOCKS_PER_RUN - 1) / BLOCKS_PER_RUN;
	order->runs = pd_allocate(order->run_count, sizeof(*order->runs), err);
	struct order_builder builder = { order };
	bool ok = order->runs && make_room_for_keys(order, capture->index.totals.records, err) &&
		  pd_parallel(&capture->pool, order->run_count, make_run, &builder, job);
	for (size_t i = 0; i < PD_MAX_THREADS; i++) {
		pd_reader_deinit(&builder.workers[i].reader);
		free(builder.workers[i].keys.items);
		free(builder.workers[i].spare.items);
	}
	if (ok && cut_batches(order, err)) {
		bound_runs(order);
		return order;
	}
	destroy(order);
	return NULL;
}

const struct pd_order *pd_order_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
