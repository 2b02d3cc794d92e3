/* Writing the names of threads, functions, binaries and events. */
#pragma once

#include "base/escape.h"
#include "profile/catalog.h"

/** Copies text that is followed by slack to a place that is too, and returns its end there. */
PD_INLINE char *pd_copy_padded(char *to, const void *from, size_t size)
{
	size_t done = 0;
	do {
		memcpy(to + done, (const char *)from + done, PD_OUT_SLACK);
		done += PD_OUT_SLACK;
	} while (done < size);
	return to + size;
}

PD_INLINE void pd_out_padded(struct pd_out *out, const void *text, size_t size)
{
	char *at = pd_out_room(out, size);
	if (at)
		pd_copy_padded(at, text, size);
	out->size += size;
}

/** `also` is as for pd_out_escaped(): ";" in a stack and in a `symbol` column, otherwise "". */
PD_INLINE void pd_out_name(struct pd_out *out, const struct pd_name *name, const char *also)
{
	if (name->is_printable)
		pd_out_padded(out, name->text.data, name->text.size);
	else
		pd_out_escaped(out, name->text, also);
}

PD_INLINE void pd_out_event_name(struct pd_out *out, const struct pd_event *event)
{
	if (event->name_is_plain)
		pd_out_write(out, event->name.data, event->name.size);
	else
		pd_out_escaped(out, event->name, "");
}

/** The `symbol` and `binary` columns, with a tab between them. */
void pd_out_function_columns(struct pd_out *out, const struct pd_function *function);

/** PATH:LINE, or nothing if the file is NULL. */
void pd_out_source(struct pd_out *out, const char *file, uint32_t line);

/** The name that a thread had last in a process. Empty if no record names it there. */
struct pd_bytes pd_last_comm(const struct pd_tasks *tasks, int32_t pid, int32_t tid);

/** That name, or else `:TID`. */
void pd_out_last_comm(struct pd_out *out, const struct pd_tasks *tasks, int32_t pid, int32_t tid);
