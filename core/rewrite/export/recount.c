#include "rewrite/export/recount.h"

#include "base/cleanup.h"
#include "format/container/reader.h"
#include "profile/counter_rises.h"
#include "profile/scan.h"

enum {
	MEMORY_LIMIT = 1 << 20,
};

struct sum {
	uint64_t value;
	uint64_t time;
};

struct recounter {
	struct pd_recount *recount;
	const struct pd_query *query;
	const struct pd_counter_rises *rises;
	struct pd_observer *observer;
	struct pd_source_page page;
	PD_MAP(struct sum) sums; /* By counter. */
	PD_VECTOR(uint64_t) words;
	bool is_out_of_order;
	bool notes_places;
	struct pd_map places; /* From a sample's number to where it is in the spool. */
};

/** Appends the sample's entry to `words`. False if it has none, and on failure. */
static bool count_sample(struct recounter *counting, const struct pd_record *record,
			 struct pd_job *job)
{
	const struct pd_sample *sample = &counting->observer->seen.sample;
	struct pd_error *err = &job->error;
	if (record->type != PD_RECORD_SAMPLE ||
	    !pd_query_keeps_sample(counting->query, counting->observer, record, job) ||
	    !pd_sample_has_counters(sample))
		return false;
	size_t count = sample->read.count;
	const uint64_t *rises =
		pd_rises_of(counting->rises, record->number, count, &counting->page, err);
	if (!rises || !pd_push(&counting->words, record->number, err) ||
	    !pd_push(&counting->words, count, err))
		return false;
	/* An inherited counter keeps its ID, and counts for each thread apart. */
	uint32_t tid =
		sample->who.event->attr.flags & PD_ATTR_INHERIT ? (uint32_t)sample->who.tid : 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t id = pd_word(sample->read.ids, i * sample->read.stride);
		struct sum *sum = pd_map_add(&counting->sums, id ^ pd_mix(tid), err);
		if (!sum || !pd_push(&counting->words, sum->value + rises[i], err))
			return false;
		counting->is_out_of_order |= sample->who.time < sum->time;
		*sum = (struct sum){ sum->value + rises[i], sample->who.time };
	}
	return true;
}

static bool count_block(struct recounter *counting, struct pd_reader *reader, struct pd_job *job)
{
	struct pd_spool *spool = &counting->recount->spool;
	struct pd_error *err = &job->error;
	struct pd_record record;
	counting->words.count = 0;
	while (!pd_failed(err) && pd_reader_next(reader, &record, err)) {
		uint64_t at = spool->source.size + 8 * counting->words.count;
		uint64_t *place = count_sample(counting, &record, job) && counting->notes_places
					  ? pd_map_add(&counting->places, record.number, err)
					  : NULL;
		if (place)
			*place = at;
	}
	return pd_keep_going(job) &&
	       (counting->words.count == 0 ||
		pd_spool_append(spool, counting->words.items, 8 * counting->words.count, err));
}

static bool count_in_file_order(struct recounter *counting, struct pd_job *job)
{
	struct pd_capture *capture = counting->query->capture;
	struct pd_recount *recount = counting->recount;
	struct pd_reader reader PD_CLEANUP(pd_reader_deinit) = { 0 };
	pd_spool_deinit(&recount->spool);
	recount->starts.count = 0;
	bool ok = pd_push(&recount->starts, 0, &job->error);
	for (size_t block = 0; ok && block < capture->index.blocks.count; block++)
		ok = pd_reader_load(&reader, capture, block, pd_type_bit(PD_RECORD_SAMPLE), job) &&
		     count_block(counting, &reader, job) &&
		     pd_push(&recount->starts, recount->spool.source.size, &job->error);
	return ok;
}

/** A counter's samples are mostly in time order already, but --overwrite puts the newest first. */
static bool count_in_time_order(struct recounter *counting, struct pd_job *job)
{
	struct pd_batch batch PD_CLEANUP(pd_batch_deinit) = { 0 };
	struct pd_selection samples = { true, PD_ANY_EVENT };
	const struct pd_order *order = pd_order_of(counting->query->capture, job);
	counting->notes_places = true;
	if (!order || !count_in_file_order(counting, job))
		return false;
	pd_map_deinit(&counting->sums);
	for (size_t number = 0; !batch.past_end && pd_keep_going(job); number++) {
		if (!pd_batch_load(&batch, order, number, samples, job))
			return false;
		pd_each(record, &batch.records) {
			const uint64_t *place = pd_map_find(&counting->places, record->number);
			counting->words.count = 0;
			if (place && count_sample(counting, record, job))
				pd_spool_write(&counting->recount->spool, *place,
					       counting->words.items, 8 * counting->words.count,
					       &job->error);
		}
	}
	return !pd_failed(&job->error);
}

bool pd_recount_init(struct pd_recount *recount, const struct pd_query *query, struct pd_job *job)
{
	struct pd_capture *capture = query->capture;
	if (!pd_capture_has_counters(capture))
		return true;
	recount->spool.memory_limit = MEMORY_LIMIT;
	struct recounter counting = { recount, query, pd_counter_rises_of(capture, job),
				      pd_borrow_observer(capture, job) };
	bool ok = counting.rises && counting.observer && count_in_file_order(&counting, job) &&
		  (!counting.is_out_of_order || count_in_time_order(&counting, job));
	pd_return_observer(counting.observer);
	pd_map_deinit(&counting.sums);
	pd_map_deinit(&counting.places);
	free(counting.page.bytes.items);
	free(counting.words.items);
	return ok;
}

void pd_recount_deinit(struct pd_recount *recount)
{
	pd_spool_deinit(&recount->spool);
	free(recount->starts.items);
}

bool pd_recount_load(struct pd_recount_reader *reader, const struct pd_recount *recount,
		     size_t block, struct pd_error *err)
{
	const uint64_t *starts = recount->starts.items;
	reader->next = 0;
	reader->block.count = 0;
	if (!starts || starts[block] == starts[block + 1])
		return true;
	struct pd_extent extent = { starts[block], starts[block + 1] - starts[block] };
	return pd_source_load(&recount->spool.source, extent, &reader->block, err);
}

void pd_recount_reader_deinit(struct pd_recount_reader *reader)
{
	free(reader->block.items);
	free(reader->values.items);
}

bool pd_recount_apply(struct pd_recount_reader *reader, uint64_t record_number,
		      struct pd_counters *counters, struct pd_error *err)
{
	struct pd_words words = { reader->block.items, reader->block.count / 8,
				  BYTE_ORDER == BIG_ENDIAN };
	while (reader->next < words.count && pd_word(words, reader->next) < record_number)
		reader->next += 2 + pd_word(words, reader->next + 1);
	if (reader->next == words.count || pd_word(words, reader->next) != record_number)
		return true;
	if (pd_word(words, reader->next + 1) != counters->count)
		return pd_fail_changed(err);
	size_t size = 8 * counters->count * counters->stride;
	if (!pd_reserve(&reader->values, size, err))
		return false;
	for (size_t i = 0; i < counters->count; i++)
		pd_store(reader->values.items + 8 * i * counters->stride, 8, false,
			 pd_word(words, reader->next + 2 + i));
	counters->values = (struct pd_words){ reader->values.items, size / 8 };
	return true;
}
