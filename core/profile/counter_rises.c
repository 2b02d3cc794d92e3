#include "profile/counter_rises.h"

#include "base/cleanup.h"
#include "base/sort.h"
#include "base/spool.h"
#include "format/analysis.h"
#include "format/container/reader.h"
#include "model/order.h"

enum {
	MEMORY_LIMIT = 8 << 20,
	PAGE_SIZE = 1024,
};

struct sample_rises {
	uint64_t record_number;
	uint64_t count;
	uint64_t rises[];
};

struct pd_counter_rises {
	struct pd_spool entries;	      /* In file order. */
	PD_VECTOR(struct pd_map_entry) pages; /* From each page's last record to the page's end. */
};

struct last_value {
	bool exists;
	uint64_t time;
	uint64_t value;
};

struct rises_builder {
	struct pd_capture *capture;
	struct pd_counter_rises *rises;
	PD_MAP(struct last_value) last; /* By counter. */
	bool is_out_of_order;
	PD_VECTOR(uint64_t) found; /* The rises of one sample. */
	struct pd_source_page page;
	uint64_t last_record;
};

bool pd_capture_has_counters(const struct pd_capture *capture)
{
	for (size_t i = 0; i < capture->events.count; i++) {
		if (pd_event_has_counters(capture->events.list[i]))
			return true;
	}
	return false;
}

static bool load_page(const struct pd_counter_rises *rises, size_t number,
		      struct pd_source_page *page, struct pd_error *err)
{
	if (number == rises->pages.count)
		return pd_fail_changed(err);
	if (page->bytes.count && page->number == number)
		return true;
	uint64_t start = number ? rises->pages.items[number - 1].value : 0;
	struct pd_extent extent = { start, rises->pages.items[number].value - start };
	page->number = number;
	return pd_source_load(&rises->entries.source, extent, &page->bytes, err);
}

const uint64_t *pd_rises_of(const struct pd_counter_rises *rises, uint64_t record_number,
			    size_t count, struct pd_source_page *page, struct pd_error *err)
{
	size_t number = pd_first_pair_from(rises->pages.items, rises->pages.count, record_number);
	if (!load_page(rises, number, page, err))
		return NULL;
	for (size_t at = 0; at < page->bytes.count;) {
		const struct sample_rises *entry = (const void *)(page->bytes.items + at);
		if (entry->record_number == record_number && entry->count == count)
			return entry->rises;
		at += sizeof(*entry) + 8 * entry->count;
	}
	pd_fail_changed(err);
	return NULL;
}

/** An overwritten ring has lost its older samples, so its first value holds all of theirs. */
static uint64_t first_rise(const struct pd_sample *sample, size_t counter, uint64_t value)
{
	uint64_t period = pd_sample_period(sample);
	bool is_overwritten = sample->who.event->attr.flags & PD_ATTR_WRITE_BACKWARD &&
			      pd_word(sample->read.values, 0) / 2 > period;
	if (!is_overwritten)
		return value;
	return counter == 0 ? period : 0;
}

/** Sets builder->found. False if the record is no sample with counters, and on failure. */
static bool find_rises(struct rises_builder *builder, const struct pd_record *record,
		       struct pd_error *err)
{
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	pd_read_sample(&builder->capture->events, record, &sample, &damage);
	if (!pd_sample_has_counters(&sample) ||
	    !pd_reserve(&builder->found, sample.read.count + 1, err))
		return false;
	/* An inherited counter keeps its ID, and counts for each thread apart. */
	uint32_t tid =
		sample.who.event->attr.flags & PD_ATTR_INHERIT ? (uint32_t)sample.who.tid : 0;
	builder->found.count = sample.read.count;
	for (size_t i = 0; i < sample.read.count; i++) {
		uint64_t id = pd_word(sample.read.ids, i * sample.read.stride);
		uint64_t value = pd_word(sample.read.values, i * sample.read.stride);
		struct last_value *last = pd_map_add(&builder->last, id ^ pd_mix(tid), err);
		if (!last)
			return false;
		builder->is_out_of_order |= sample.who.time < last->time;
		uint64_t rise = value >= last->value ? value - last->value : value;
		builder->found.items[i] = last->exists ? rise : first_rise(&sample, i, value);
		*last = (struct last_value){ true, sample.who.time, value };
	}
	return true;
}

static bool end_page(struct rises_builder *builder, struct pd_error *err)
{
	struct pd_counter_rises *rises = builder->rises;
	pd_buffer *bytes = &builder->page.bytes;
	struct pd_map_entry end = { builder->last_record,
				    rises->entries.source.size + bytes->count };
	bool ok = bytes->count == 0 ||
		  (pd_spool_append(&rises->entries, bytes->items, bytes->count, err) &&
		   pd_push(&rises->pages, end, err));
	bytes->count = 0;
	return ok;
}

static bool add_entry(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct rises_builder *builder = context;
	if (!find_rises(builder, record, err))
		return !pd_failed(err);
	pd_buffer *bytes = &builder->page.bytes;
	struct sample_rises entry = { record->number, builder->found.count };
	builder->last_record = record->number;
	return pd_append(bytes, &entry, sizeof(entry), err) &&
	       pd_append(bytes, builder->found.items, 8 * entry.count, err) &&
	       (bytes->count < PAGE_SIZE || end_page(builder, err));
}

static bool correct_entry(struct rises_builder *builder, const struct pd_record *record,
			  struct pd_error *err)
{
	const struct pd_counter_rises *rises = builder->rises;
	struct pd_source_page *page = &builder->page;
	if (!find_rises(builder, record, err))
		return !pd_failed(err);
	const uint64_t *old = pd_rises_of(rises, record->number, builder->found.count, page, err);
	if (!old)
		return false;
	size_t from_end = (size_t)(page->bytes.items + page->bytes.count - (const uint8_t *)old);
	return pd_spool_write(&rises->entries, rises->pages.items[page->number].value - from_end,
			      builder->found.items, 8 * builder->found.count, err);
}

/** A counter's samples are mostly in time order already, but --overwrite puts the newest first. */
static bool correct_in_time_order(struct rises_builder *builder, struct pd_job *job)
{
	const struct pd_order *order = pd_order_of(builder->capture, job);
	struct pd_batch batch PD_CLEANUP(pd_batch_deinit) = { 0 };
	struct pd_selection samples = { true, PD_ANY_EVENT };
	pd_map_deinit(&builder->last);
	for (size_t number = 0; order && !batch.past_end && pd_keep_going(job); number++) {
		if (!pd_batch_load(&batch, order, number, samples, job))
			return false;
		pd_each(record, &batch.records) {
			if (!correct_entry(builder, record, &job->error))
				return false;
		}
	}
	return !pd_failed(&job->error);
}

static void destroy(void *result)
{
	struct pd_counter_rises *rises = result;
	pd_spool_deinit(&rises->entries);
	free(rises->pages.items);
	free(rises);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_counter_rises *rises =
		pd_index_finish(capture, job) ? pd_allocate(1, sizeof(*rises), &job->error) : NULL;
	if (!rises || !pd_capture_has_counters(capture))
		return rises;
	rises->entries.memory_limit = MEMORY_LIMIT;
	struct rises_builder builder = { capture, rises };
	bool ok = pd_for_each_record(capture, pd_type_bit(PD_RECORD_SAMPLE), add_entry, &builder,
				     job) &&
		  end_page(&builder, &job->error) &&
		  (!builder.is_out_of_order || correct_in_time_order(&builder, job));
	pd_map_deinit(&builder.last);
	free(builder.found.items);
	free(builder.page.bytes.items);
	if (ok)
		return rises;
	destroy(rises);
	return NULL;
}

const struct pd_counter_rises *pd_counter_rises_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
