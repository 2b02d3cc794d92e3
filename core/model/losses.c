#include "model/losses.h"

#include "format/analysis.h"
#include "format/container/reader.h"
#include "format/records/trailer.h"

/** Sums of LOST_SAMPLES records. */
struct loss_sums {
	struct pd_events *events;
	uint64_t by_hardware;
	/* perf ends with the kernel's count for each event, which takes in the LOST records. */
	uint64_t final;
};

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + PD_MIN(b, UINT64_MAX - a);
}

static bool count_lost_samples(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct loss_sums *counting = context;
	/* The user asked for these to be filtered out. */
	if (record->misc & PD_MISC_LOST_BPF)
		return true;
	struct pd_identity identity;
	pd_read_trailer(counting->events, record, &identity);
	struct pd_error damage = { 0 };
	struct pd_cursor body = pd_record_body(record, &damage);
	uint64_t *sum = pd_is_real_time(identity.time) ? &counting->by_hardware : &counting->final;
	*sum = add_saturating(*sum, pd_read_u64(&body, "lost"));
	return true;
}

static void count_bytes(const struct pd_capture *capture, struct pd_losses *losses)
{
	const struct pd_header *header = &capture->header;
	uint64_t cut_off = 0;
	if (header->cut && capture->parts.items[0].records.offset)
		cut_off = header->data.size - capture->parts.items[0].records.size;
	losses->skipped_bytes = add_saturating(cut_off, capture->problems.skipped_bytes);
	losses->all_bytes = cut_off;
	pd_each(part, &capture->parts)
		losses->all_bytes = add_saturating(losses->all_bytes, part->records.size);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct loss_sums counting = { &capture->events };
	if (!pd_for_each_record(capture, pd_type_bit(PD_RECORD_LOST_SAMPLES), count_lost_samples,
				&counting, job))
		return NULL;
	struct pd_losses *losses = pd_allocate(1, sizeof(*losses), &job->error);
	if (!losses)
		return NULL;
	const struct pd_totals *totals = &capture->index.totals;
	losses->lost_samples =
		add_saturating(counting.by_hardware, PD_MAX(counting.final, totals->lost_records));
	losses->all_samples = losses->lost_samples;
	pd_each(tally, &totals->types) {
		if (tally->type == PD_RECORD_SAMPLE)
			losses->all_samples = add_saturating(losses->all_samples, tally->count);
	}
	count_bytes(capture, losses);
	return losses;
}

const struct pd_losses *pd_losses_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, free };
	return pd_analyse(capture, &analysis, 0, job);
}
