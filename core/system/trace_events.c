#include "system/trace_events.h"

#include "format/records/mapping.h"
#include "format/records/sample_inline.h"
#include "system/marks.h"

bool pd_event_decoder_init(struct pd_event_decoder *decoder, struct pd_capture *capture,
			   uint64_t types, struct pd_job *job)
{
	*decoder = (struct pd_event_decoder){ capture, .types = types };
	if (!pd_index_finish(capture, job))
		return false;
	decoder->tracepoints = pd_tracepoints_of(capture, job);
	decoder->layouts =
		pd_allocate(capture->events.count, sizeof(*decoder->layouts), &job->error);
	return decoder->tracepoints && decoder->layouts;
}

void pd_event_decoder_deinit(struct pd_event_decoder *decoder)
{
	free(decoder->layouts);
}

const struct pd_trace_format *pd_usable_format(const struct pd_event_decoder *decoder, size_t attr)
{
	const struct pd_event *event = decoder->capture->events.list[attr];
	if (!pd_has_timed_samples(event) || !(event->attr.sample_type & PD_SAMPLE_RAW))
		return NULL;
	return pd_trace_format_of(decoder->tracepoints, event);
}

const struct pd_trace_field *pd_find_number(const struct pd_trace_format *format, const char *name)
{
	const struct pd_trace_field *field = pd_find_field(format, name);
	return field && pd_is_number_field(field) ? field : NULL;
}

PD_INLINE void set_identity(struct pd_trace_event *event, const struct pd_identity *who)
{
	event->time = who->time;
	event->cpu = who->has & PD_HAS_CPU ? who->cpu : PD_NO_CPU;
	event->pid = who->pid;
	event->tid = who->tid;
}

PD_INLINE int64_t number_or_zero(const struct pd_trace_field *field, struct pd_bytes payload,
				 bool big_endian)
{
	return field ? (int64_t)pd_field_number(field, payload, big_endian) : 0;
}

static bool decode_sample(const struct pd_event_decoder *decoder, const struct pd_record *record,
			  struct pd_trace_event *event)
{
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	const struct pd_event *attr = pd_event_of(&decoder->capture->events, record, &sample.stray);
	if (!attr || sample.stray || !decoder->layouts[attr->index].kind ||
	    !pd_read_sample_inline(&decoder->capture->events, record, &sample, &damage))
		return false;
	const struct pd_event_layout *layout = &decoder->layouts[attr->index];
	const struct pd_trace_format *format = layout->format;
	event->kind = layout->kind;
	event->attr = (uint16_t)attr->index;
	set_identity(event, &sample.who);
	if (format) {
		if (!sample.raw.data || sample.raw.size < format->fixed_size)
			return false;
		event->value = number_or_zero(layout->value, sample.raw, format->big_endian);
		event->subject = number_or_zero(layout->subject, sample.raw, format->big_endian);
		event->other = number_or_zero(layout->other, sample.raw, format->big_endian);
		if (layout->comm)
			memcpy(event->comm, sample.raw.data + layout->comm->offset, PD_COMM_SIZE);
	}
	return pd_is_real_time(event->time);
}

static bool decode_vdso(const struct pd_record *record, struct pd_trace_event *event)
{
	struct pd_mapping mapping;
	struct pd_error damage = { 0 };
	if (!pd_read_mapping(record, &mapping, &damage))
		return false;
	event->kind = PD_EVENT_VDSO;
	event->pid = mapping.pid;
	event->value = (int64_t)mapping.addr;
	return pd_bytes_equal(mapping.name, pd_bytes_of("[vdso]"));
}

/** In these, the trailer may name another thread than the body does. */
static bool decode_task(const struct pd_record *record, struct pd_trace_event *event)
{
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_record_body(record, &damage);
	event->pid = pd_read_s32(&cur, "pid");
	if (record->type == PD_RECORD_COMM) {
		event->kind = record->misc & PD_MISC_EXEC ? PD_EVENT_EXEC : PD_EVENT_NONE;
	} else {
		event->kind = record->type == PD_RECORD_FORK ? PD_EVENT_FORK : PD_EVENT_EXIT;
		event->other = pd_read_s32(&cur, "ppid");
	}
	event->tid = pd_read_s32(&cur, "tid");
	return event->kind && pd_cursor_ok(&cur);
}

static void decode_mark(enum pd_slice_mark mark, struct pd_trace_event *event)
{
	static const uint8_t kinds[PD_MARK_COUNT] = {
		[PD_MARK_SCHEDULE_GAP] = PD_EVENT_SCHEDULE_GAP,
		[PD_MARK_SYSCALL_GAP] = PD_EVENT_SYSCALL_GAP,
		[PD_MARK_WAKEUP] = PD_EVENT_WAKEUP,
		[PD_MARK_SWITCH_IN] = PD_EVENT_SWITCH_IN,
	};
	event->kind = kinds[mark];
	if (mark == PD_MARK_WAKEUP) {
		event->other = event->tid;
		event->subject = event->pid = event->tid = -1; /* It does not tell the waker. */
	}
}

struct pd_selection pd_decoded_records(const struct pd_event_decoder *decoder)
{
	struct pd_selection selection = { 0 };
	for (size_t i = 0; i < PD_MIN(decoder->capture->events.count, 64); i++)
		selection.skipped_events |= decoder->layouts[i].kind ? 0 : PD_BIT(i);
	return selection;
}

bool pd_decode_event(const struct pd_event_decoder *decoder, const struct pd_record *record,
		     struct pd_trace_event *event)
{
	*event = (struct pd_trace_event){ .record = record->number };
	if (record->type == PD_RECORD_SAMPLE)
		return decode_sample(decoder, record, event);
	enum pd_slice_mark mark;
	bool is_mark = pd_read_mark(record, &mark);
	if (!is_mark && !(decoder->types & pd_type_bit(record->type)))
		return false;
	if (PD_MAPPING_TYPES & pd_type_bit(record->type))
		return decode_vdso(record, event);
	struct pd_identity who;
	pd_read_trailer(&decoder->capture->events, record, &who);
	set_identity(event, &who);
	if (!pd_is_real_time(who.time))
		return false;
	if (is_mark) {
		decode_mark(mark, event);
		return true;
	}
	if (record->type != PD_RECORD_SWITCH && record->type != PD_RECORD_SWITCH_CPU_WIDE)
		return decode_task(record, event);
	event->kind = record->misc & PD_MISC_SWITCH_OUT ? PD_EVENT_SWITCH_OUT : PD_EVENT_SWITCH_IN;
	event->value = !!(record->misc & PD_MISC_PREEMPT);
	return true;
}

bool pd_find_tracepoint(struct pd_capture *capture, const char *prefix, bool *found,
			struct pd_job *job)
{
	const struct pd_tracepoints *tracepoints = NULL;
	*found = false;
	for (size_t i = 0; i < capture->events.count && !*found; i++) {
		const struct pd_event *event = capture->events.list[i];
		if (event->attr.type != PD_TYPE_TRACEPOINT)
			continue;
		tracepoints = tracepoints ?: pd_tracepoints_of(capture, job);
		if (!tracepoints)
			return false;
		const struct pd_trace_format *format = pd_trace_format_of(tracepoints, event);
		*found = format && pd_starts_with(format->name, prefix);
	}
	return true;
}
