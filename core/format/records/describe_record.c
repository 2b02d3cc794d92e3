/* What all records share: finding the type's row, the identity, and the order of the fields. */
#include "format/records/describe_record.h"

#include <stdio.h>

static const char *const modes[] = {
	"unknown",	"kernel",     "user",	   "hypervisor",
	"guest_kernel", "guest_user", "unknown_6", "unknown_7",
};

const struct pd_labels pd_mode_names = { modes, PD_COUNT(modes) };

const struct pd_record_kind *pd_record_kind_of(uint32_t type)
{
	const struct pd_record_kind *kind = pd_kernel_records;
	if (type >= PD_FIRST_TOOL_RECORD)
		kind = type < PD_FIRST_SIMPLEPERF_RECORD ? pd_tool_records : pd_simpleperf_records;
	while (kind->name && kind->type != type)
		kind++;
	return kind->name ? kind : NULL;
}

const struct pd_record_kind *pd_record_kind_named(const char *name)
{
	const struct pd_record_kind *tables[] = { pd_kernel_records, pd_tool_records,
						  pd_simpleperf_records };
	for (size_t i = 0; i < PD_COUNT(tables); i++) {
		for (const struct pd_record_kind *kind = tables[i]; kind->name; kind++) {
			if (strcmp(kind->name, name) == 0)
				return kind;
		}
	}
	return NULL;
}

const char *pd_record_type_name(uint32_t type, char room[PD_TYPE_NAME_SIZE])
{
	const struct pd_record_kind *kind = pd_record_kind_of(type);
	if (kind)
		return kind->name;
	snprintf(room, PD_TYPE_NAME_SIZE, "unknown_%" PRIu32, type);
	return room;
}

void pd_describe_rest_as_text(struct pd_describing *d, const char *key)
{
	struct pd_bytes text = pd_read_padded(&d->cur, d->cur.left, key);
	if (pd_cursor_ok(&d->cur))
		pd_put_text(d->sink, key, text);
}

void pd_describe_addresses(struct pd_describing *d, const char *key, uint64_t count)
{
	struct pd_words words = pd_read_words(&d->cur, count, key);
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_key(d->sink, key);
	pd_value_hex_words(d->sink, words);
}

void pd_skip_content(struct pd_describing *d)
{
	pd_read_rest(&d->cur);
}

static void set_identity(struct pd_identity *identity, uint32_t which, uint64_t value)
{
	identity->has |= which;
	if (which == PD_HAS_PID)
		identity->pid = (int32_t)value;
	else if (which == PD_HAS_TID)
		identity->tid = (int32_t)value;
	else if (which == PD_HAS_CPU)
		identity->cpu = (uint32_t)value;
	else if (which == PD_HAS_TIME)
		identity->time = value;
	else if (which == PD_HAS_ID)
		identity->id = value;
	else if (which == PD_HAS_STREAM_ID)
		identity->stream_id = value;
}

/** A later event does not count: until a sample_id has used it, its name can change. */
static struct pd_event *event_known_at_open(struct pd_events *events, uint64_t id,
					    const struct pd_record *record)
{
	struct pd_event *event = pd_event_by_id(events, id, record->number);
	return event && event->index < events->count_at_open ? event : NULL;
}

void pd_add_own_identity(struct pd_events *events, const struct pd_record *record,
			 struct pd_identity *identity)
{
	const struct pd_record_kind *kind = pd_record_kind_of(record->type);
	size_t at = PD_RECORD_HEADER_SIZE;
	for (const struct pd_field *field = kind ? kind->fields : NULL; field && field->name;
	     field++) {
		if (at + field->size > record->bytes.size)
			return;
		if (field->identity)
			set_identity(
				identity, field->identity,
				pd_load(record->bytes.data + at, field->size, record->big_endian));
		if (field->identity == PD_HAS_ID)
			identity->event = event_known_at_open(events, identity->id, record)
						  ?: identity->event;
		at += field->size;
	}
}

void pd_identify(struct pd_capture *capture, const struct pd_record *record,
		 struct pd_identity *identity)
{
	if (record->type == PD_RECORD_SAMPLE) {
		struct pd_sample sample;
		struct pd_error damage;
		damage.cause = PD_OK;
		pd_read_sample(&capture->events, record, &sample, &damage);
		*identity = sample.who;
		return;
	}
	pd_read_trailer(&capture->events, record, identity);
	pd_add_own_identity(&capture->events, record, identity);
}

/** What the sample_id says where the record's own fields say otherwise, as in a FORK. */
static void describe_overruled(const struct pd_identity *trailer, const struct pd_identity *shown,
			       struct pd_run *run)
{
	if (trailer->has & PD_HAS_TIME && trailer->time != shown->time)
		pd_run_uint(run, "sample_time", trailer->time);
	if (trailer->has & PD_HAS_PID && trailer->pid != shown->pid)
		pd_run_int(run, "sample_pid", trailer->pid);
	if (trailer->has & PD_HAS_TID && trailer->tid != shown->tid)
		pd_run_int(run, "sample_tid", trailer->tid);
	if (trailer->has & PD_HAS_ID && trailer->id != shown->id)
		pd_run_uint(run, "sample_id", trailer->id);
	if (trailer->has & PD_HAS_STREAM_ID && trailer->stream_id != shown->stream_id)
		pd_run_uint(run, "sample_stream_id", trailer->stream_id);
}

struct pd_bytes pd_describe_record(struct pd_capture *capture, const struct pd_record *record,
				   struct pd_sink *sink, struct pd_error *damage)
{
	const struct pd_record_kind *kind = pd_record_kind_of(record->type);
	struct pd_identity trailer;
	size_t size = pd_read_trailer(&capture->events, record, &trailer);
	struct pd_identity identity = trailer;
	pd_add_own_identity(&capture->events, record, &identity);
	struct pd_run run = pd_begin_record_run(&identity, sink);
	pd_describe_identity(&identity, &run);
	describe_overruled(&trailer, &identity, &run);
	pd_describe_misc(record->misc, kind ? kind->known_misc : 0, &run);
	pd_describe_event(&identity, &run, sink);

	struct pd_describing d = { capture, record, &identity, pd_record_body(record, damage),
				   sink };
	if (!kind) {
		pd_put_bytes(sink, "bytes", pd_read_rest(&d.cur));
		return (struct pd_bytes){ 0 };
	}
	d.cur.left = size - PD_RECORD_HEADER_SIZE;
	if (kind->fields)
		pd_describe_fields(&d.cur, kind->fields, sink);
	if (kind->rest && pd_cursor_ok(&d.cur))
		kind->rest(&d);
	return (struct pd_bytes){ d.cur.next, d.cur.left };
}
