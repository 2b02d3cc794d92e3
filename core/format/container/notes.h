/* What the index notes of each record: counts, times, and what it changes for later records. */
#pragma once

#include "format/capture.h"

void pd_note_kernel_record(struct pd_capture *capture, const struct pd_record *record);
bool pd_note_tool_record(struct pd_capture *capture, const struct pd_record *record,
			 struct pd_error *err);

/** The tally for the record's type; NULL on failure, which includes too many types. */
struct pd_type_count *pd_tally_for(struct pd_index *index, const struct pd_record *record,
				   struct pd_error *err);

/** A late event stops changing once a record has used it. */
static inline void pd_settle_event(struct pd_events *events, struct pd_event *event)
{
	if (events->opened && !event->settled)
		event->settled = true;
}

PD_INLINE void pd_note_sample(struct pd_capture *capture, const struct pd_record *record,
			      struct pd_block *block)
{
	struct pd_totals *totals = &capture->index.totals;
	bool stray;
	struct pd_event *event = pd_event_of(&capture->events, record, &stray);
	if (!event)
		return;
	pd_settle_event(&capture->events, event);
	event->samples++;
	totals->modes |= PD_BIT(pd_record_mode(record));
	block->events |= PD_BIT(event->index % 64);
	uint64_t *time = &capture->index.latest_time;
	if (!pd_sample_time(event, record, time) || !pd_is_real_time(*time))
		return;
	block->first_time = PD_MIN(block->first_time, *time);
	block->last_time = PD_MAX(block->last_time, *time);
}

/** `tally` is that of the block's previous record, or NULL. */
PD_INLINE bool pd_note_record(struct pd_capture *capture, struct pd_record *record,
			      struct pd_block *block, struct pd_type_count **tally,
			      struct pd_error *err)
{
	if (!*tally || (*tally)->type != record->type) {
		if (!(*tally = pd_tally_for(&capture->index, record, err)))
			return false;
		block->types |= pd_type_bit(record->type);
	}
	(*tally)->count++;
	record->number = block->first_record + block->records++;
	if (record->type == PD_RECORD_SAMPLE)
		pd_note_sample(capture, record, block);
	else if (record->type < PD_FIRST_TOOL_RECORD)
		pd_note_kernel_record(capture, record);
	else
		return pd_note_tool_record(capture, record, err);
	return true;
}
