/* Samples as observations. */
#include "format/records/sample_inline.h"
#include "profile/counter_rises.h"
#include "profile/observer.h"

enum {
	BPF_OUTPUT = 10 /* A software event's config. */
};

/** `perf record --off-cpu` has a BPF program write them, on behalf of a thread that slept. */
static bool is_off_cpu_sample(const struct pd_sample *sample)
{
	const struct pd_event *event = sample->who.event;
	return event->attr.type == PD_TYPE_SOFTWARE && event->attr.config == BPF_OUTPUT &&
	       pd_is_perf_off_cpu(event);
}

static void take_off_cpu_payload(struct pd_observation *seen)
{
	struct pd_sample *sample = &seen->sample;
	struct pd_error damage = { 0 };
	struct pd_cursor cur = { sample->raw.data, sample->raw.size, seen->record->offset,
				 seen->record->big_endian, &damage };
	int32_t pid = pd_read_s32(&cur, "pid");
	int32_t tid = pd_read_s32(&cur, "tid");
	uint64_t nanoseconds = pd_read_u64(&cur, "the time");
	struct pd_words chain = pd_read_words(&cur, pd_read_u64(&cur, "nr"), "ips");
	if (pd_failed(&damage))
		return;
	sample->has |= PD_SAMPLE_TID | PD_SAMPLE_PERIOD | PD_SAMPLE_CALLCHAIN | PD_SAMPLE_IP;
	sample->has &= ~(uint64_t)(PD_SAMPLE_STACK_USER | PD_SAMPLE_BRANCH_STACK);
	sample->who.pid = pid;
	sample->who.tid = tid;
	sample->period = nanoseconds;
	sample->callchain = chain;
	sample->ip = chain.count >= 2 ? pd_word(chain, 1) : 0;
	seen->mode = chain.count >= 2 ? pd_mode_after(pd_word(chain, 0)) : PD_MODE_USER;
}

PD_INLINE bool read_sample(struct pd_observer *observer, const struct pd_record *record,
			   struct pd_job *job)
{
	struct pd_observation *seen = &observer->seen;
	/* `problems` reports it. Only its cause is set, for speed. */
	struct pd_error damage;
	damage.cause = PD_OK;
	pd_read_sample_inline(&observer->capture->events, record, &seen->sample, &damage);
	if (!seen->sample.who.event)
		return false;
	seen->record = record;
	seen->mode = pd_record_mode(record);
	if (seen->sample.has & PD_SAMPLE_RAW && is_off_cpu_sample(&seen->sample))
		take_off_cpu_payload(seen);
	return pd_find_thread(observer, &job->error);
}

bool pd_observe_sample(struct pd_observer *observer, const struct pd_record *record,
		       struct pd_job *job)
{
	return read_sample(observer, record, job);
}

static bool share_by_rises(struct pd_observer *observer, struct pd_error *err)
{
	struct pd_observation *seen = &observer->seen;
	const struct pd_counters *counters = &seen->sample.read;
	uint64_t record = seen->record->number;
	const uint64_t *rises =
		pd_rises_of(observer->source_state, record, counters->count, &observer->page, err);
	for (size_t i = 0; rises && i < counters->count; i++) {
		uint64_t id = pd_word(counters->ids, i * counters->stride);
		struct pd_share share = { pd_event_by_id(&observer->capture->events, id, record),
					  rises[i] };
		/* The first counter is the sample's own, even in a capture that lists no IDs. */
		if (!share.event && i == 0)
			share.event = seen->sample.who.event;
		if (share.event && share.weight && !pd_push(&seen->shares, share, err))
			return false;
	}
	return rises && seen->shares.count;
}

static bool observe(struct pd_observer *observer, const struct pd_record *record,
		    struct pd_job *job)
{
	const struct pd_sample *sample = &observer->seen.sample;
	if (!read_sample(observer, record, job))
		return false;
	if (pd_sample_has_counters(sample))
		return share_by_rises(observer, &job->error);
	struct pd_share whole = { sample->who.event, pd_sample_period(sample) };
	return pd_push(&observer->seen.shares, whole, &job->error);
}

static const void *prepare(struct pd_capture *capture, struct pd_job *job)
{
	return pd_counter_rises_of(capture, job);
}

const struct pd_profile_source pd_sample_source = { PD_BIT(PD_RECORD_SAMPLE), prepare, observe };
