#include "system/coverage.h"

#include "base/cleanup.h"
#include "format/container/reader.h"

struct coverage_finder {
	struct pd_coverage *coverage;
	struct pd_capture *capture;
	struct pd_map cpus;
};

/** perf opens its own dummy event on every CPU, whichever were asked for. */
static bool is_dummy(const struct pd_event *event)
{
	const uint64_t dummy = 9;
	return event && event->attr.type == PD_TYPE_SOFTWARE && event->attr.config == dummy;
}

static bool visit(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct coverage_finder *f = context;
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_record_body(record, &damage);
	uint64_t count = pd_read_u64(&cur, "nr");
	if (record->type == PD_RECORD_THREAD_MAP) {
		f->coverage->some_threads |= count && (int32_t)pd_read_u64(&cur, "pid") > 0;
		return true;
	}
	for (count = pd_check_count(&cur, count, 32, "entries"); count; count--) {
		uint64_t id = pd_read_u64(&cur, "id");
		pd_read_u64(&cur, "idx");
		int32_t cpu = (int32_t)pd_read_u64(&cur, "cpu");
		pd_read_u64(&cur, "tid");
		const struct pd_event *event = pd_event_by_id(&f->capture->events, id, UINT64_MAX);
		if (cpu >= 0 && !is_dummy(event) && !pd_map_add(&f->cpus, cpu, err))
			return false;
	}
	return true;
}

static struct pd_cursor load(struct pd_capture *capture, unsigned number, pd_buffer *buffer,
			     struct pd_error *damage)
{
	return pd_feature_load(capture, pd_feature_at_open(capture, number), buffer, damage);
}

static bool says(struct pd_cursor meta_info, const char *key, const char *value)
{
	return pd_bytes_equal(pd_meta_info_find(meta_info, key), pd_bytes_of(value));
}

bool pd_find_coverage(struct pd_capture *capture, struct pd_coverage *coverage, struct pd_job *job)
{
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	struct pd_error of_meta_info = { 0 };
	struct pd_error of_cpus = { 0 };
	struct pd_cursor meta_info = load(capture, PD_FEATURE_META_INFO, &buffer, &of_meta_info);
	*coverage = (struct pd_coverage){
		.some_threads =
			says(meta_info, "system_wide_collection", "false") ||
			pd_index_types_seen(&capture->index) & pd_type_bit(PD_RECORD_SWITCH),
		.simpleperf_off_cpu = says(meta_info, "trace_offcpu", "true"),
	};
	for (size_t i = 0; i < capture->events.count; i++) {
		const struct pd_event *event = capture->events.list[i];
		coverage->some_threads |=
			event->attr.flags & PD_ATTR_ENABLE_ON_EXEC && !is_dummy(event);
	}

	struct pd_cursor cpus = load(capture, PD_FEATURE_NRCPUS, &buffer, &of_cpus);
	pd_read_u32(&cpus, "available");
	uint32_t online = pd_read_u32(&cpus, "online");
	struct coverage_finder finder = { coverage, capture };
	pd_for_each_record(capture,
			   pd_type_bit(PD_RECORD_THREAD_MAP) | pd_type_bit(PD_RECORD_ID_INDEX),
			   visit, &finder, job);
	coverage->some_cpus = finder.cpus.entries.count && finder.cpus.entries.count < online;
	pd_map_deinit(&finder.cpus);
	return pd_pass_on_failure(&job->error, &of_meta_info) &&
	       pd_pass_on_failure(&job->error, &of_cpus) && !pd_failed(&job->error);
}
