#include "stacks/readings.h"

#include "base/sort.h"
#include "format/analysis.h"
#include "format/container/reader.h"
#include "stacks/shelf.h"

enum {
	MEMORY_LIMIT = 8 << 20,
	PAGE_SIZE = 1024,
	ATTR_INHERIT = 1 << 1,
};

struct entry {
	uint64_t record_number;
	uint64_t count;
	uint64_t rises[];
};

struct pd_readings {
	struct pd_capture *capture;
	struct pd_shelf entries;	      /* In file order. */
	PD_VECTOR(struct pd_map_entry) pages; /* From each page's last record to the page's end. */
	struct pd_map last_values;	      /* Only while building. */
};

bool pd_capture_has_readings(const struct pd_capture *capture)
{
	for (size_t i = 0; i < capture->events.count; i++) {
		if (pd_event_has_readings(capture->events.list[i]))
			return true;
	}
	return false;
}

static bool add_rise(struct pd_readings *readings, const struct pd_sample *sample, size_t counter,
		     struct pd_error *err)
{
	uint64_t id = pd_word(sample->read.ids, counter * sample->read.stride);
	uint64_t value = pd_word(sample->read.values, counter * sample->read.stride);
	/* An inherited counter keeps its ID, and counts for each thread apart. */
	uint32_t tid = sample->who.event->attr.flags & ATTR_INHERIT ? (uint32_t)sample->who.tid : 0;
	uint64_t *last = pd_map_add(&readings->last_values, id ^ pd_mix(tid), err);
	if (!last)
		return false;
	uint64_t rise = value >= *last ? value - *last : value;
	*last = value;
	return pd_shelf_add(&readings->entries, &rise, sizeof(rise), err);
}

static uint64_t page_start(const struct pd_readings *readings, size_t page)
{
	return page ? readings->pages.items[page - 1].value : 0;
}

static bool extend_page(struct pd_readings *readings, uint64_t record_number, struct pd_error *err)
{
	struct pd_map_entry end = { record_number, pd_shelf_size(&readings->entries) };
	size_t count = readings->pages.count;
	if (count == 0 || end.value - page_start(readings, count - 1) > PAGE_SIZE)
		return pd_push(&readings->pages, end, err);
	readings->pages.items[count - 1] = end;
	return true;
}

/* A counter's samples pass through one ring buffer, so the file has them in order. */
static bool visit(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_readings *readings = context;
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	pd_read_sample(&readings->capture->events, record, &sample, &damage);
	if (!pd_sample_has_readings(&sample))
		return true;
	struct entry entry = { record->number, sample.read.count };
	bool ok = pd_shelf_add(&readings->entries, &entry, sizeof(entry), err);
	for (size_t i = 0; ok && i < entry.count; i++)
		ok = add_rise(readings, &sample, i, err);
	return ok && extend_page(readings, record->number, err);
}

static void destroy(void *result)
{
	struct pd_readings *readings = result;
	pd_shelf_deinit(&readings->entries);
	free(readings->pages.items);
	free(readings);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	if (!pd_index_finish(capture, job))
		return NULL;
	struct pd_readings *readings = pd_allocate(1, sizeof(*readings), &job->error);
	if (!readings)
		return NULL;
	readings->capture = capture;
	readings->entries.limit = MEMORY_LIMIT;
	bool ok = !pd_capture_has_readings(capture) ||
		  pd_for_each_record(capture, pd_type_bit(PD_RECORD_SAMPLE), visit, readings, job);
	pd_map_deinit(&readings->last_values);
	if (ok)
		return readings;
	destroy(readings);
	return NULL;
}

const struct pd_readings *pd_readings_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

static bool load_page(const struct pd_readings *readings, size_t number,
		      struct pd_readings_page *page, struct pd_error *err)
{
	if (number == readings->pages.count)
		return pd_fail_changed(err);
	if (page->bytes.count && page->number == number)
		return true;
	uint64_t start = page_start(readings, number);
	struct pd_extent extent = { start, page_start(readings, number + 1) - start };
	page->number = number;
	return pd_shelf_load(&readings->entries, extent, &page->bytes, err);
}

const uint64_t *pd_rises_of(const struct pd_readings *readings, uint64_t record_number,
			    size_t count, struct pd_readings_page *page, struct pd_error *err)
{
	size_t number =
		pd_first_pair_from(readings->pages.items, readings->pages.count, record_number);
	if (!load_page(readings, number, page, err))
		return NULL;
	for (size_t at = 0; at < page->bytes.count;) {
		const struct entry *entry = (const void *)(page->bytes.items + at);
		if (entry->record_number == record_number && entry->count == count)
			return entry->rises;
		at += sizeof(*entry) + 8 * entry->count;
	}
	pd_fail_changed(err);
	return NULL;
}
