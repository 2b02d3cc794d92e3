/* The usual fields of a sample, for the few loops in which a call to pd_read_sample() shows. */
#pragma once

#include "format/records/sample.h"

/** Notes a field as present if it was read whole. */
PD_INLINE void pd_mark_field(struct pd_sample *sample, const struct pd_cursor *cur, uint64_t field)
{
	if (pd_cursor_ok(cur))
		sample->has |= field;
}

/** `at` is 0 for a field that the sample lacks; the record's header is there to read instead. */
PD_INLINE uint64_t pd_load_or_zero(const uint8_t *record, size_t at, size_t skip, size_t size,
				   bool big_endian)
{
	uint64_t value = pd_load(record + at + skip, size, big_endian);
	return at ? value : 0;
}

/** The record must be as long as the event's head. */
PD_INLINE void pd_load_head(const uint8_t *record, struct pd_event *event, bool big_endian,
			    struct pd_sample *sample)
{
	const uint8_t *at = event->head_at;
	sample->has = event->attr.sample_type & PD_SAMPLE_HEAD;
	sample->ip = pd_load(record + at[PD_HEAD_IP], 8, big_endian);
	sample->addr = pd_load(record + at[PD_HEAD_ADDR], 8, big_endian);
	sample->period = pd_load(record + at[PD_HEAD_PERIOD], 8, big_endian);
	struct pd_identity *who = &sample->who;
	who->has = event->identity_fields;
	who->pid = (int32_t)pd_load_or_zero(record, at[PD_HEAD_TID], 0, 4, big_endian);
	who->tid = (int32_t)pd_load_or_zero(record, at[PD_HEAD_TID], 4, 4, big_endian);
	who->cpu = (uint32_t)pd_load_or_zero(record, at[PD_HEAD_CPU], 0, 4, big_endian);
	who->time = pd_load_or_zero(record, at[PD_HEAD_TIME], 0, 8, big_endian);
	who->id = pd_load_or_zero(record, event->id_at, 0, 8, big_endian);
	who->stream_id = pd_load_or_zero(record, at[PD_HEAD_STREAM_ID], 0, 8, big_endian);
	who->event = event;
}

/** Reads a head that is whole, and gives a cursor over what follows it. */
PD_INLINE struct pd_cursor pd_begin_sample(const struct pd_record *record, struct pd_event *event,
					   bool big_endian, struct pd_sample *sample,
					   struct pd_error *damage)
{
	pd_load_head(record->bytes.data, event, big_endian, sample);
	return (struct pd_cursor){ record->bytes.data + event->head_end,
				   record->bytes.size - event->head_end,
				   record->offset + event->head_end, big_endian, damage };
}

/** A list that the type lacks is empty. */
PD_INLINE void pd_read_lists(struct pd_cursor *cur, uint64_t type, struct pd_sample *sample)
{
	sample->callchain = (struct pd_words){ 0 };
	sample->raw = (struct pd_bytes){ 0 };
	if (type & PD_SAMPLE_CALLCHAIN) {
		sample->callchain = pd_read_words(cur, pd_read_u64(cur, "callchain"), "callchain");
		pd_mark_field(sample, cur, PD_SAMPLE_CALLCHAIN);
	}
	if (type & PD_SAMPLE_RAW) {
		sample->raw = pd_read_bytes(cur, pd_read_u32(cur, "the raw size"), "the raw data");
		pd_mark_field(sample, cur, PD_SAMPLE_RAW);
	}
}

PD_INLINE bool pd_end_sample(const struct pd_cursor *cur, struct pd_sample *sample)
{
	sample->extra = (struct pd_bytes){ cur->next, pd_cursor_ok(cur) ? cur->left : 0 };
	return pd_cursor_ok(cur);
}

/** Whether a sample is little-endian, has a whole head, and has none of some fields. */
PD_INLINE bool pd_is_sample_without(const struct pd_record *record, const struct pd_event *event,
				    uint64_t fields)
{
	return event && record->bytes.size >= event->head_end && !record->big_endian &&
	       !(event->attr.sample_type & fields);
}

/** The event may be NULL. */
bool pd_read_any_sample(const struct pd_record *record, struct pd_event *event,
			struct pd_sample *sample, struct pd_error *damage);

PD_INLINE bool pd_read_sample_inline(struct pd_events *events, const struct pd_record *record,
				     struct pd_sample *sample, struct pd_error *damage)
{
	struct pd_event *event = pd_event_of(events, record, &sample->stray);
	if (!pd_is_sample_without(record, event, ~(uint64_t)PD_SAMPLE_USUAL))
		return pd_read_any_sample(record, event, sample, damage);
	struct pd_cursor cur = pd_begin_sample(record, event, false, sample, damage);
	pd_read_lists(&cur, event->attr.sample_type, sample);
	return pd_end_sample(&cur, sample);
}
