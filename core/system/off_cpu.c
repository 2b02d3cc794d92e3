#include "system/off_cpu.h"

#include "base/cleanup.h"
#include "format/analysis.h"
#include "system/schedule.h"

enum {
	RECORDS_PER_PAGE = 1024
};

struct off_cpu {
	const struct pd_event *event;  /* NULL if there is no time. */
	bool is_perfs;		       /* Its samples have their times as their periods. */
	struct pd_spooled_array times; /* Otherwise: by the number of the record that began each. */
};

const struct pd_event *pd_perf_off_cpu_event(const struct pd_capture *capture)
{
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct pd_event *event = capture->events.list[i];
		if (event->samples && pd_is_perf_off_cpu(event))
			return event;
	}
	return NULL;
}

/** A scan goes through the records in file order, and the log is in time order. */
static bool index_by_record(struct off_cpu *off, const struct pd_log *log, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	pd_buffer rows PD_AUTO_FREE = { 0 };
	for (size_t batch = 0; batch < log->batch_ends.count; batch++) {
		if (!pd_keep_going(job) || !pd_log_read(log, batch, &rows, err))
			return false;
		for (size_t at = 0; at < rows.count; at += PD_LOG_ROW_SIZE) {
			const struct pd_cpu_run *run = (const void *)(rows.items + at);
			if (run->off == PD_UNKNOWN_DURATION)
				continue;
			uint64_t *time = pd_spooled_item(&off->times, run->row.record, err);
			if (!time)
				return false;
			*time = run->off;
		}
	}
	return pd_spooled_finish(&off->times, err);
}

static bool find_times(struct off_cpu *off, struct pd_capture *capture, struct pd_job *job)
{
	off->times.item_size = sizeof(uint64_t);
	off->event = pd_perf_off_cpu_event(capture);
	off->is_perfs = off->event;
	if (off->is_perfs)
		return true;
	const struct pd_schedule *schedule = pd_schedule_of(capture, PD_EACH_RUN, job);
	if (schedule && schedule->has_off_time)
		off->event = schedule->event;
	return schedule && index_by_record(off, &schedule->log, job);
}

static void destroy(void *result)
{
	struct off_cpu *off = result;
	pd_spooled_deinit(&off->times);
	free(off);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct off_cpu *off =
		pd_index_finish(capture, job) ? pd_allocate(1, sizeof(*off), &job->error) : NULL;
	if (!off || find_times(off, capture, job))
		return off;
	destroy(off);
	return NULL;
}

static const void *prepare(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

const struct pd_event *pd_off_cpu_event(struct pd_capture *capture, struct pd_job *job)
{
	const struct off_cpu *off = prepare(capture, job);
	return off ? off->event : NULL;
}

/** 0 if the record began no interval, and on failure. */
static uint64_t time_of(const struct off_cpu *off, struct pd_source_page *page, uint64_t record,
			struct pd_error *err)
{
	const size_t size = RECORDS_PER_PAGE * sizeof(uint64_t);
	if (page->bytes.count == 0 || page->number != record / RECORDS_PER_PAGE) {
		page->number = record / RECORDS_PER_PAGE;
		page->bytes.count = 0;
		if (!pd_reserve(&page->bytes, size, err) ||
		    !pd_spooled_read(&off->times, record - record % RECORDS_PER_PAGE,
				     RECORDS_PER_PAGE, page->bytes.items, err))
			return 0;
		page->bytes.count = size;
	}
	return ((const uint64_t *)(const void *)page->bytes.items)[record % RECORDS_PER_PAGE];
}

bool pd_observe_thread(struct pd_observer *observer, const struct pd_record *record,
		       struct pd_identity who, struct pd_job *job)
{
	struct pd_observation *seen = &observer->seen;
	struct pd_error damage;
	damage.cause = PD_OK;
	seen->record = record;
	seen->mode = PD_MODE_UNKNOWN;
	seen->sample = (struct pd_sample){ 0 };
	if (record->type == PD_RECORD_SAMPLE) {
		pd_read_sample(&observer->capture->events, record, &seen->sample, &damage);
		seen->mode = pd_record_mode(record);
	}
	who.event = seen->sample.who.event ?: observer->capture->events.list[0];
	seen->sample.who = who;
	seen->sample.has |=
		PD_SAMPLE_TID | PD_SAMPLE_TIME | (who.has & PD_HAS_CPU ? PD_SAMPLE_CPU : 0);
	return pd_find_thread(observer, &job->error);
}

static bool observe_switch(struct pd_observer *observer, const struct pd_record *record,
			   struct pd_job *job)
{
	struct pd_identity who;
	if (record->type == PD_RECORD_SAMPLE)
		return pd_observe_sample(observer, record, job);
	pd_read_trailer(&observer->capture->events, record, &who);
	return pd_observe_thread(observer, record, who, job);
}

static bool observe(struct pd_observer *observer, const struct pd_record *record,
		    struct pd_job *job)
{
	const struct off_cpu *off = observer->source_state;
	struct pd_share share = { off->event };
	bool stray;
	if (!off->is_perfs) {
		share.weight = time_of(off, &observer->page, record->number, &job->error);
		if (!share.weight || !observe_switch(observer, record, job))
			return false;
	} else {
		if (record->type != PD_RECORD_SAMPLE ||
		    pd_event_of(&observer->capture->events, record, &stray) != off->event ||
		    !pd_observe_sample(observer, record, job))
			return false;
		share.weight = pd_sample_period(&observer->seen.sample);
	}
	return pd_push(&observer->seen.shares, share, &job->error);
}

const struct pd_profile_source pd_off_cpu_source = {
	PD_BIT(PD_RECORD_SAMPLE) | PD_BIT(PD_RECORD_SWITCH) | PD_BIT(PD_RECORD_SWITCH_CPU_WIDE),
	prepare,
	observe,
};
