/* Loads one stretch of the time order: its keys from every run, then the records behind them. */
#include "base/search.h"
#include "format/container/reader.h"
#include "model/order_keys.h"

/* Records that start in one cell of a block are read together, with whatever lies between them. */
enum {
	CELL_SIZE = 16 << 10
};

struct span {
	const struct pd_block *block;
	size_t start; /* In the block. */
	size_t end;
	size_t at; /* In the batch's bytes. */
};

struct loader {
	const struct pd_order *order;
	struct pd_selection selection;
	struct pd_instant start;
	const struct pd_instant *end; /* NULL for the last batch. */
	pd_sort_keys keys;
	pd_sort_keys spare;
	struct pd_map cells; /* To a place in `spans`, + 1. */
	PD_VECTOR(struct span) spans;
};

/** How many of the run's marks lie before an instant. */
static size_t marks_before(const struct pd_sorted_run *run, struct pd_instant instant)
{
	return pd_partition_point(i, run->marks.count,
				  pd_is_before(run->marks.items[i].at, instant));
}

static bool is_wanted(const struct loader *loader, const struct pd_sort_key *key)
{
	struct pd_selection selection = loader->selection;
	if (pd_is_before(key->at, loader->start) ||
	    (loader->end && !pd_is_before(key->at, *loader->end)))
		return false;
	if (key->event < 64 && selection.skipped_events & PD_BIT(key->event))
		return false;
	if (!selection.samples_only)
		return true;
	return selection.event == PD_ANY_EVENT ? key->event != PD_NOT_A_SAMPLE
					       : key->event == selection.event;
}

static bool add_keys(struct loader *loader, const struct pd_sorted_run *run, struct pd_error *err)
{
	if (pd_is_before(run->last, loader->start))
		return true;
	size_t first_mark = marks_before(run, loader->start);
	size_t end_mark = loader->end ? marks_before(run, *loader->end) : run->marks.count;
	size_t first = first_mark ? run->marks.items[first_mark - 1].key : 0;
	size_t end = end_mark < run->marks.count ? run->marks.items[end_mark].key : run->key_count;
	pd_sort_keys *keys = &loader->keys;
	if (first == end)
		return true;
	if (!pd_reserve(keys, keys->count + end - first, err))
		return false;
	struct pd_sort_key *read = keys->items + keys->count;
	if (!pd_source_read(&loader->order->keys.source, (run->first_key + first) * sizeof(*read),
			    read, (end - first) * sizeof(*read), err))
		return false;
	for (size_t i = 0; i < end - first; i++) {
		if (is_wanted(loader, &read[i]))
			keys->items[keys->count++] = read[i];
	}
	return true;
}

static bool gather_keys(struct loader *loader, struct pd_error *err)
{
	const struct pd_order *order = loader->order;
	uint64_t end = loader->end ? loader->end->time : UINT64_MAX;
	size_t first = pd_partition_point(run, order->run_count,
					  order->runs[run].latest_so_far < loader->start.time);
	for (size_t i = first; i < order->run_count && order->runs[i].earliest_from_here <= end;
	     i++) {
		if (!add_keys(loader, &order->runs[i], err))
			return false;
	}
	return true;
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
		uint64_t cell = (uint64_t)key->at.block << 32 | key->at.position / CELL_SIZE;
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
	batch->past_end = number >= order->batch_starts.count;
	if (batch->past_end)
		return true;
	struct loader loader = { order, selection, order->batch_starts.items[number] };
	if (number + 1 < order->batch_starts.count)
		loader.end = &order->batch_starts.items[number + 1];
	bool ok = gather_keys(&loader, err) && pd_sort_by_time(&loader.keys, &loader.spare, err) &&
		  plan_spans(&loader, err) && read_spans(&loader, &batch->bytes, err) &&
		  frame_records(&loader, batch, err);
	free(loader.keys.items);
	free(loader.spare.items);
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
