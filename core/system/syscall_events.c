#include "system/syscall_events.h"

#define ENTRY_PREFIX "sys_enter"
#define EXIT_PREFIX "sys_exit"

static const char *prefix_of(enum pd_trace_event_kind kind)
{
	return kind == PD_EVENT_SYSCALL_EXIT ? EXIT_PREFIX : ENTRY_PREFIX;
}

static struct pd_event_layout layout_of(const struct pd_trace_format *format,
					enum pd_trace_event_kind kind)
{
	bool is_exit = kind == PD_EVENT_SYSCALL_EXIT;
	struct pd_event_layout layout = {
		kind,
		format,
		.value = is_exit ? pd_find_number(format, "ret") : NULL,
		.other = pd_find_number(format, "__syscall_nr")
				 ?: pd_find_number(format, "nr") ?: pd_find_number(format, "id"),
	};
	return layout.other && (layout.value || !is_exit) ? layout : (struct pd_event_layout){ 0 };
}

/** Of each tracepoint it uses the first attr, since another would tell of every call twice. */
static bool use_tracepoints(struct pd_event_decoder *decoder, enum pd_trace_event_kind kind,
			    bool raw, struct pd_error *err)
{
	const char *prefix = prefix_of(kind);
	struct pd_map used = { 0 };
	for (size_t i = 0; i < decoder->capture->events.count; i++) {
		const struct pd_trace_format *format = pd_usable_format(decoder, i);
		if (!format || !pd_starts_with(format->name, prefix) ||
		    (format->name.size == strlen(prefix)) != raw ||
		    pd_map_find(&used, (uintptr_t)format))
			continue;
		decoder->layouts[i] = layout_of(format, kind);
		if (decoder->layouts[i].kind && !pd_map_add(&used, (uintptr_t)format, err))
			break;
	}
	bool found = used.entries.count;
	pd_map_deinit(&used);
	return found;
}

bool pd_choose_syscall_sources(struct pd_event_decoder *decoder, struct pd_error *err)
{
	/* raw_syscalls:sys_enter has all that syscalls:sys_enter_NAME have, so it is used alone. */
	if (!use_tracepoints(decoder, PD_EVENT_SYSCALL_ENTRY, true, err))
		use_tracepoints(decoder, PD_EVENT_SYSCALL_ENTRY, false, err);
	if (!use_tracepoints(decoder, PD_EVENT_SYSCALL_EXIT, true, err))
		use_tracepoints(decoder, PD_EVENT_SYSCALL_EXIT, false, err);
	return !pd_failed(err);
}

struct pd_bytes pd_traced_syscall_name(const struct pd_event_decoder *decoder,
				       const struct pd_trace_event *event)
{
	struct pd_bytes name = decoder->layouts[event->attr].format->name;
	size_t skipped = PD_MIN(strlen(prefix_of(event->kind)) + 1, name.size);
	return (struct pd_bytes){ name.data + skipped, name.size - skipped };
}

bool pd_find_syscalls(struct pd_capture *capture, bool *found, struct pd_job *job)
{
	return pd_find_tracepoint(capture, ENTRY_PREFIX, found, job) &&
	       (*found || pd_find_tracepoint(capture, EXIT_PREFIX, found, job));
}
