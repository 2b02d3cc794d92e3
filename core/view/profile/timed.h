/* Files with an entry for each sample, in time order. A chunk is a batch of the order. */
#pragma once

#include "base/escape.h"
#include "stacks/stack.h"
#include "view/view.h"

typedef bool pd_stack_writer(void *context, struct pd_stack *stack);

/** Calls `put` for each sample of the chunk, with its frames found, until that fails. */
bool pd_for_each_timed_stack(struct pd_chunk *chunk, pd_stack_writer *put, void *context);

/** The thread's name for a file in which `;` means nothing. */
PD_INLINE void pd_out_comm(struct pd_out *out, const struct pd_stack *stack)
{
	if (stack->raw_comm.size)
		pd_out_escaped(out, pd_clip_name(stack->raw_comm), "");
	else
		pd_out_label(out, stack->comm);
}

PD_INLINE void pd_out_event_name(struct pd_out *out, const struct pd_event *event)
{
	if (event->name_is_plain)
		pd_out_write(out, event->name.data, event->name.size);
	else
		pd_out_escaped(out, event->name, "");
}
