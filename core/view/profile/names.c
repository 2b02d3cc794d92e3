#include "view/profile/names.h"

#include "base/number.h"

void pd_out_function_columns(struct pd_out *out, const struct pd_function *function)
{
	pd_out_name(out, function->name, ";");
	pd_out_char(out, '\t');
	pd_out_escaped(out, pd_binary_name(function->binary), "");
}

void pd_out_source(struct pd_out *out, const char *file, uint32_t line)
{
	if (!file)
		return;
	pd_out_escaped(out, pd_clip_name(pd_bytes_of(file)), "");
	pd_out_char(out, ':');
	pd_out_uint(out, line);
}

struct pd_bytes pd_last_comm(const struct pd_tasks *tasks, int32_t pid, int32_t tid)
{
	const struct pd_thread *thread = pd_thread_at(tasks, tid, PD_LAST_EPOCH);
	/* The tid may have passed to another process since. */
	while (thread && thread->process->pid != pid) {
		const struct pd_thread *earlier = pd_thread_at(tasks, tid, thread->since - 1);
		thread = thread->since && earlier != thread ? earlier : NULL;
	}
	size_t name = thread ? pd_comm_at(thread, PD_LAST_EPOCH) : PD_NO_NAME;
	if (name != PD_NO_NAME)
		return tasks->comms.list.items[name];
	return pd_bytes_of(tid == 0 ? "swapper" : "");
}

void pd_out_last_comm(struct pd_out *out, const struct pd_tasks *tasks, int32_t pid, int32_t tid)
{
	struct pd_bytes name = pd_last_comm(tasks, pid, tid);
	if (name.size)
		pd_out_escaped(out, name, "");
	else
		pd_out_printf(out, ":%" PRId32, tid);
}
