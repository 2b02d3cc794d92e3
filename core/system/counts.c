#include "system/counts.h"

#include "format/analysis.h"
#include "format/container/reader.h"

struct counter_value {
	size_t attr;
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

/** Counters are never reset, so of the readings that `perf stat -I` takes, the last has it all. */
struct count_collector {
	struct pd_capture *capture;
	struct pd_names counters; /* Each is an ID, a CPU and a thread. */
	PD_VECTOR(struct counter_value) latest;
};

static bool collect(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct count_collector *c = context;
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_record_body(record, &damage);
	struct pd_words words = pd_read_words(&cur, 5, "a count");
	if (!words.data)
		return true;
	const struct pd_event *event =
		pd_event_by_id(&c->capture->events, pd_word(words, 0), record->number);
	if (!event)
		return true;
	size_t counter = pd_names_add(&c->counters, (struct pd_bytes){ words.data, 16 }, err);
	if (counter == PD_NO_NAME || !pd_reserve(&c->latest, counter + 1, err))
		return false;
	c->latest.count = c->counters.list.count;
	c->latest.items[counter] = (struct counter_value){ event->index, pd_word(words, 2),
							   pd_word(words, 3), pd_word(words, 4) };
	return true;
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct count_collector c = { capture };
	struct pd_count *counts = NULL;
	if (pd_index_finish(capture, job) &&
	    pd_for_each_record(capture, pd_type_bit(PD_RECORD_STAT), collect, &c, job))
		counts = pd_allocate(capture->events.count, sizeof(*counts), &job->error);
	for (size_t i = 0; counts && i < c.latest.count; i++) {
		const struct counter_value *reading = &c.latest.items[i];
		struct pd_count *count = &counts[reading->attr];
		count->present = true;
		count->value += reading->value;
		count->enabled += reading->enabled;
		count->running += reading->running;
		if (reading->running)
			count->estimate += (double)reading->value * (double)reading->enabled /
					   (double)reading->running;
	}
	pd_names_deinit(&c.counters);
	free(c.latest.items);
	return counts;
}

const struct pd_count *pd_counts_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, free };
	return pd_analyse(capture, &analysis, 0, job);
}
