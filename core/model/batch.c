/* Loads one stretch of the time order: its keys from every run, then the records behind them. */
#include "base/cleanup.h"
#include "base/search.h"
#include "format/container/reader.h"
#include "model/order_keys.h"

/* Records that start in one cell of a block are read together, with whatever lies between them. */
enum {
	CELL_BITS = 14,
	SPARSE_CELL_BITS = 10, /* For an event that has few of the records. */
	FEW_EVENTS = 4,
};

struct span {
	const struct pd_block *block;
	size_t start; /* In the block. */
	size_t end;
	size_t at; /* In the batch's bytes. */
};

struct gathering {
	const struct pd_order *order;
	struct pd_selection selection;
	struct pd_instant start;
	const struct pd_instant *end; /* NULL for the last batch. */
	pd_sort_keys *keys;
};

struct loader {
	const struct pd_order *order;
	unsigned cell_bits;
	pd_sort_keys keys;
	struct pd_map cells; /* To a place in `spans`, + 1. */
	PD_VECTOR(struct span) spans;
};

/** How many of the run's marks lie before an instant. */
static size_t marks_before(const struct pd_sorted_run *run, struct pd_instant instant)
{
	return pd_partition_point(i, run->marks.count,
				  pd_is_before(run->marks.items[i].at, instant));
}

static bool is_wanted(const struct gathering *gathering, const struct pd_sort_key *key)
{
	struct pd_selection selection = gathering->selection;
	if (pd_is_before(key->at, gathering->start) ||
	    (gathering->end && !pd_is_before(key->at, *gathering->end)))
		return false;
	if (key->event < 64 && selection.skipped_events & PD_BIT(key->event))
		return false;
	if (!selection.samples_only)
		return true;
	return selection.event == PD_ANY_EVENT ? key->event != PD_NOT_A_SAMPLE
					       : key->event == selection.event;
}

static bool add_keys(struct gathering *gathering, const struct pd_sorted_run *run,
		     struct pd_error *err)
{
	if (pd_is_before(run->last, gathering->start))
		return true;
	size_t first_mark = marks_before(run, gathering->start);
	size_t end_mark = gathering->end ? marks_before(run, *gathering->end) : run->marks.count;
	size_t first = first_mark ? run->marks.items[first_mark - 1].key : 0;
	size_t end = end_mark < run->marks.count ? run->marks.items[end_mark].key : run->key_count;
	pd_sort_keys *keys = gathering->keys;
	if (first == end)
		return true;
	if (!pd_reserve(keys, keys->count + end - first, err))
		return false;
	struct pd_sort_key *read = keys->items + keys->count;
	if (!pd_source_read(&gathering->order->keys.source,
			    (run->first_key + first) * sizeof(*read), read,
			    (end - first) * sizeof(*read), err))
		return false;
	for (size_t i = 0; i < end - first; i++) {
		if (is_wanted(gathering, &read[i]))
			keys->items[keys->count++] = read[i];
	}
	return true;
}

bool pd_gather_keys(const struct pd_order *order, size_t batch, struct pd_selection selection,
		    pd_sort_keys *keys, struct pd_error *err)
{
	const struct pd_instant *start = &order->batch_starts.items[batch];
	struct gathering gathering = { order, selection, *start,
				       batch + 1 < order->batch_starts.count ? start + 1 : NULL,
				       keys };
	uint64_t end = gathering.end ? gathering.end->time : UINT64_MAX;
	size_t first = pd_partition_point(run, order->run_count,
					  order->runs[run].latest_so_far < start->time);
	keys->count = 0;
	for (size_t i = first; i < order->run_count && order->runs[i].earliest_from_here <= end;
	     i++) {
		if (!add_keys(&gathering, &order->runs[i], err))
			return false;
	}
	pd_sort_keys spare PD_AUTO_FREE = { 0 };
	return pd_sort_by_time(keys, &spare, err);
}

static struct pd_time_range times_of(struct pd_selection selection)
{
	return selection.times ? *selection.times : PD_ALL_TIMES;
}

/** Among batches that each have a `time`, the numbered one of those in a range; NULL past them. */
#define batch_within(batches, times, number)                                                       \
	({                                                                                         \
		size_t before_ = pd_partition_point(i, (batches)->count,                           \
						    (batches)->items[i].time < (times).first);     \
		size_t at_ = before_ - (before_ > 0) + (number);                                   \
		at_ < (batches)->count && (batches)->items[at_].time <= (times).last               \
			? &(batches)->items[at_]                                                   \
			: NULL;                                                                    \
	})

static bool find_event_keys(struct loader *loader, size_t number, struct pd_selection selection,
			    bool *past_end, struct pd_job *job)
{
	struct pd_capture *capture = loader->order->capture;
	const struct pd_event_order *order = pd_event_order_of(capture, job);
	if (!order)
		return false;
	const struct pd_event_batch *batch =
		batch_within(&order->batches[selection.event], times_of(selection), number);
	*past_end = !batch;
	if (!batch)
		return true;
	if (capture->events.list[selection.event]->samples < capture->index.totals.records / 8)
		loader->cell_bits = SPARSE_CELL_BITS;
	loader->keys.count = batch->keys.size / sizeof(struct pd_sort_key);
	return pd_reserve(&loader->keys, loader->keys.count, &job->error) &&
	       pd_source_read(&order->keys.source, batch->keys.offset, loader->keys.items,
			      batch->keys.size, &job->error);
}

static bool find_keys(struct loader *loader, size_t number, struct pd_selection selection,
		      bool *past_end, struct pd_job *job)
{
	const struct pd_order *order = loader->order;
	if (selection.samples_only && selection.event != PD_ANY_EVENT &&
	    order->capture->events.count > FEW_EVENTS)
		return find_event_keys(loader, number, selection, past_end, job);
	const struct pd_instant *start =
		batch_within(&order->batch_starts, times_of(selection), number);
	*past_end = !start;
	return !start || pd_gather_keys(order, (size_t)(start - order->batch_starts.items),
					selection, &loader->keys, &job->error);
}

/** Gives each key's record a span, whose number takes the place of the key's event. */
static bool plan_spans(struct loader *loader, struct pd_error *err)
{
	const struct pd_block *blocks = loader->order->capture->index.blocks.items;
	struct {
		uint64_t cell;
		uint64_t number;
	} recent[64] = { 0 };
	pd_each(key, &loader->keys) {
		const struct pd_block *block = &blocks[key->at.block];
		uint64_t cell =
			(uint64_t)key->at.block << 32 | key->at.position >> loader->cell_bits;
		typeof(*recent) *known = &recent[pd_mix(cell) % PD_COUNT(recent)];
		if (known->cell != cell || !known->number) {
			uint64_t *number = pd_map_add(&loader->cells, cell, err);
			struct span fresh = { block, key->at.position };
			if (!number || (!*number && !pd_push(&loader->spans, fresh, err)))
				return false;
			*number = *number ?: loader->spans.count;
			known->cell = cell;
			known->number = *number;
		}
		key->event = (uint32_t)known->number - 1;
		struct span *span = &loader->spans.items[key->event];
		span->start = PD_MIN(span->start, key->at.position);
		span->end = PD_MAX(span->end,
				   key->size ? key->at.position + key->size : block->extent.size);
	}
	return true;
}

static bool read_spans(struct loader *loader, pd_buffer *bytes, struct pd_error *err)
{
	size_t total = 0;
	pd_each(span, &loader->spans) {
		span->at = total;
		total += span->end - span->start;
	}
	if (!pd_reserve(bytes, total, err))
		return false;
	pd_each(span, &loader->spans) {
		if (!pd_source_read(pd_block_source(loader->order->capture, span->block),
				    span->block->extent.offset + span->start,
				    bytes->items + span->at, span->end - span->start, err))
			return false;
	}
	return true;
}

static bool frame_records(const struct loader *loader, struct pd_batch *batch, struct pd_error *err)
{
	const struct pd_header *header = &loader->order->capture->header;
	if (!pd_reserve(&batch->records, loader->keys.count, err))
		return false;
	pd_each(key, &loader->keys) {
		const struct span *span = &loader->spans.items[key->event];
		struct pd_bytes bytes = { batch->bytes.items + span->at +
						  (key->at.position - span->start),
					  span->end - key->at.position };
		struct pd_record *record = &batch->records.items[batch->records.count];
		record->big_endian = header->big_endian;
		record->number = span->block->first_record + key->index;
		if (!pd_block_frame(span->block, bytes,
				    span->block->extent.offset + key->at.position,
				    header->legacy_pipe, record))
			return pd_fail_changed(err);
		batch->records.count++;
	}
	return true;
}

bool pd_batch_load(struct pd_batch *batch, const struct pd_order *order, size_t number,
		   struct pd_selection selection, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	batch->records.count = 0;
	struct loader loader = { order, CELL_BITS };
	bool ok = find_keys(&loader, number, selection, &batch->past_end, job) &&
		  plan_spans(&loader, err) && read_spans(&loader, &batch->bytes, err) &&
		  frame_records(&loader, batch, err);
	free(loader.keys.items);
	free(loader.spans.items);
	pd_map_deinit(&loader.cells);
	return ok;
}

void pd_batch_deinit(struct pd_batch *batch)
{
	free(batch->records.items);
	free(batch->bytes.items);
	*batch = (struct pd_batch){ 0 };
}
