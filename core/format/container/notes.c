#include "format/container/notes.h"

#include "format/container/metadata.h"
#include "format/records/describe.h"
#include "format/records/trailer.h"

/** `identity` is from the record's sample_id, if it has one. */
static void note_time(struct pd_capture *capture, const struct pd_record *record,
		      struct pd_identity identity)
{
	pd_add_own_identity(&capture->events, record, &identity);
	if (identity.has & PD_HAS_TIME)
		capture->index.latest_time = identity.time;
}

bool pd_note_tool_record(struct pd_capture *capture, const struct pd_record *record,
			 struct pd_error *err)
{
	note_time(capture, record, (struct pd_identity){ 0 });
	return pd_apply_metadata_record(capture, record, err);
}

void pd_note_kernel_record(struct pd_capture *capture, const struct pd_record *record)
{
	struct pd_totals *totals = &capture->index.totals;
	struct pd_identity identity;
	pd_read_trailer(&capture->events, record, &identity);
	note_time(capture, record, identity);
	struct pd_event nobody = { 0 };
	struct pd_event *event = identity.event ?: &nobody;
	pd_settle_event(&capture->events, event);
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor body = pd_record_body(record, &damage);
	if (record->type == PD_RECORD_LOST) {
		pd_read_u64(&body, "id");
		totals->lost_records += pd_read_u64(&body, "lost");
	} else if (record->type == PD_RECORD_LOST_SAMPLES) {
		uint64_t lost = pd_read_u64(&body, "lost");
		totals->lost_samples += lost;
		event->lost_samples += lost;
	} else if (record->type == PD_RECORD_THROTTLE) {
		totals->throttles++;
		event->throttles++;
	}
}

struct pd_type_count *pd_tally_for(struct pd_index *index, const struct pd_record *record,
				   struct pd_error *err)
{
	typeof(index->totals.types) *types = &index->totals.types;
	const uint64_t *known = pd_map_find(&index->type_slots, record->type);
	if (known)
		return &types->items[*known];
	if (types->count == PD_MAX_RECORD_TYPES) {
		pd_fail(err, PD_UNSUPPORTED, record->offset,
			"more record types than the limit of %d; the rest of this file is not "
			"shown",
			PD_MAX_RECORD_TYPES);
		return NULL;
	}
	struct pd_type_count tally = { record->type, record->part, record->offset, 0 };
	uint64_t *slot = pd_map_add(&index->type_slots, record->type, err);
	if (!slot || !pd_push(types, tally, err))
		return NULL;
	*slot = types->count - 1;
	return &types->items[*slot];
}
