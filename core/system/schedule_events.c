#include "system/schedule_events.h"

enum {
	CONFIG_CONTEXT_SWITCHES = 3
};

static struct pd_event_layout switch_layout(const struct pd_trace_format *format)
{
	struct pd_event_layout layout = { PD_EVENT_SCHED_SWITCH,
					  format,
					  pd_find_number(format, "prev_state"),
					  pd_find_number(format, "prev_pid"),
					  pd_find_number(format, "next_pid"),
					  pd_find_field(format, "prev_comm") };
	if (layout.comm && layout.comm->size != PD_COMM_SIZE)
		layout.comm = NULL;
	return layout.value && layout.subject && layout.other ? layout
							      : (struct pd_event_layout){ 0 };
}

static struct pd_event_layout wakeup_layout(const struct pd_trace_format *format)
{
	struct pd_event_layout layout = { PD_EVENT_WAKEUP, format,
					  pd_find_number(format, "common_flags"),
					  pd_find_number(format, "common_pid"),
					  pd_find_number(format, "pid") };
	return layout.subject && layout.other ? layout : (struct pd_event_layout){ 0 };
}

/** Uses the first attr of a tracepoint, since another would tell of everything twice. */
static const struct pd_event *
use_tracepoint(struct pd_event_decoder *decoder, const char *name,
	       struct pd_event_layout (*layout_of)(const struct pd_trace_format *format))
{
	for (size_t i = 0; i < decoder->capture->events.count; i++) {
		const struct pd_trace_format *format = pd_usable_format(decoder, i);
		if (!format || !pd_bytes_equal(format->name, pd_bytes_of(name)))
			continue;
		decoder->layouts[i] = layout_of(format);
		if (decoder->layouts[i].kind)
			return decoder->capture->events.list[i];
	}
	return NULL;
}

/** simpleperf may leave out the tracepoint's format and payload. */
static bool is_named_sched_switch(const struct pd_event *event)
{
	return pd_starts_with(event->name, "sched:sched_switch");
}

/** Samples with no payload still have the stacks that switch records lack. */
static const struct pd_event *use_switch_samples(struct pd_event_decoder *decoder)
{
	for (size_t i = 0; i < decoder->capture->events.count; i++) {
		const struct pd_event *event = decoder->capture->events.list[i];
		bool counts_switches = event->attr.type == PD_TYPE_SOFTWARE &&
				       event->attr.config == CONFIG_CONTEXT_SWITCHES;
		if ((counts_switches || is_named_sched_switch(event)) &&
		    pd_has_timed_samples(event)) {
			decoder->layouts[i].kind = PD_EVENT_SWITCH_SAMPLE;
			return event;
		}
	}
	return NULL;
}

struct pd_switch_sources pd_choose_switch_sources(struct pd_event_decoder *decoder,
						  const struct pd_coverage *coverage)
{
	struct pd_capture *capture = decoder->capture;
	struct pd_switch_sources sources = { pd_index_types_seen(&capture->index) &
					     PD_SWITCH_TYPES };
	const struct pd_event *event = use_tracepoint(decoder, "sched_switch", switch_layout);
	if (event) {
		struct pd_bytes text = decoder->layouts[event->index].format->text;
		sources.has_old_states = memmem(text.data, text.size, "\"x\"", 3);
		sources.uses_next_pid = !coverage->some_threads && !pd_is_sampled(event);
	}
	/* sched_waking is traced in the waker; sched_wakeup later, and maybe on the other CPU. */
	if (!use_tracepoint(decoder, "sched_waking", wakeup_layout))
		use_tracepoint(decoder, "sched_wakeup", wakeup_layout);
	use_tracepoint(decoder, "sched_wakeup_new", wakeup_layout);
	sources.event = event ?: use_switch_samples(decoder);
	sources.uses_samples =
		coverage->simpleperf_off_cpu && !sources.has_records && !sources.uses_next_pid;
	for (size_t i = 0; sources.uses_samples && i < capture->events.count; i++) {
		if (!decoder->layouts[i].kind && pd_has_timed_samples(capture->events.list[i]))
			decoder->layouts[i].kind = PD_EVENT_SAMPLE;
	}
	return sources;
}

/** To search a large capture in vain would make a plain `ls` wait for its whole index. */
static bool may_have_switch_records(const struct pd_capture *capture)
{
	const uint64_t quickly_indexed = 4 << 20;
	for (size_t i = 0; i < capture->events.count; i++) {
		if (capture->events.list[i]->attr.flags & PD_ATTR_CONTEXT_SWITCH)
			return true;
	}
	return capture->header.form != PD_FORM_FILE ||
	       capture->parts.items[0].source.size < quickly_indexed;
}

bool pd_find_switches(struct pd_capture *capture, enum pd_effort effort, bool *found,
		      struct pd_job *job)
{
	if (!pd_find_tracepoint(capture, "sched_switch", found, job))
		return false;
	for (size_t i = 0; i < capture->events.count; i++)
		*found |= is_named_sched_switch(capture->events.list[i]);
	return *found || (effort == PD_QUICKLY && !may_have_switch_records(capture)) ||
	       pd_index_find_types(capture, PD_SWITCH_TYPES, found, job);
}
