#include "view/event_names.h"

#include <limits.h>
#include <stdio.h>

#include "base/escape.h"
#include "format/analysis.h"

enum {
	LONGEST_BASE = 230,
	LONGEST_NAME = 245
};

/** Returns the length. */
static size_t make_base(const struct pd_event *event, char *name)
{
	struct pd_bytes text = { event->name.data, PD_MIN(event->name.size, LONGEST_BASE) };
	struct pd_out escaped = { .counting = true };
	pd_out_escaped(&escaped, text, "");
	bool sound = escaped.size == text.size;
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.data[i];
		bool unsafe = c == '/' || (!sound && (c < ' ' || c > '~' || c == '\\' || c == '"'));
		name[i] = (char)(unsafe || (i == 0 && c == '.') ? '_' : c);
	}
	return text.size;
}

static bool add_name(struct pd_names *names, const struct pd_event *event, struct pd_error *err)
{
	char room[NAME_MAX + 1];
	size_t base = make_base(event, room);
	struct pd_bytes name = { (const uint8_t *)room, base };
	/* The first try fails again only if an event is itself named NAME.N. */
	for (size_t n = event->index; pd_names_find(names, name) != PD_NO_NAME; n += PD_MAX_EVENTS)
		name.size = base + (size_t)snprintf(room + base, LONGEST_NAME - base, ".%zu", n);
	return pd_names_add(names, name, err) != PD_NO_NAME;
}

static void destroy(void *result)
{
	pd_names_deinit(result);
	free(result);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	if (capture->header.form == PD_FORM_PIPE && !pd_index_finish(capture, job))
		return NULL;
	struct pd_names *names = pd_allocate(1, sizeof(*names), &job->error);
	for (size_t i = 0; names && i < capture->events.count; i++) {
		if (!add_name(names, capture->events.list[i], &job->error)) {
			destroy(names);
			return NULL;
		}
	}
	return names;
}

const struct pd_names *pd_event_file_names(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
