/* Android's runtime puts frames of its own between any two Java methods. */
#include "stacks/stack.h"

static bool is_runtime(const struct pd_frame *frame)
{
	return frame->role == PD_ROLE_RUNTIME || frame->role == PD_ROLE_TRAMPOLINE;
}

static bool is_java(const struct pd_frame *frame)
{
	return frame->role == PD_ROLE_BYTECODE || frame->role == PD_ROLE_COMPILED;
}

/** Returns how many frames are left. */
static size_t drop_beside_java(struct pd_frame **frames, size_t count)
{
	size_t kept = 0;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && is_runtime(frames[end]))
			end++;
		bool beside_java = (kept && is_java(frames[kept - 1])) ||
				   (end < count && is_java(frames[end]));
		for (size_t i = start; i < end; i++) {
			/* What a trampoline calls is a native method, even in the runtime. */
			if (!beside_java ||
			    (i + 1 < end && frames[i + 1]->role == PD_ROLE_TRAMPOLINE))
				frames[kept++] = frames[i];
		}
		if (end < count)
			frames[kept++] = frames[end++];
	}
	return kept;
}

/** A method that goes on in its compiled form has not called itself. */
static size_t drop_continuations(struct pd_frame **frames, size_t count)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		bool goes_on = frames[i]->role == PD_ROLE_COMPILED && frames[i]->has_symbol &&
			       i + 1 < count && frames[i + 1]->role == PD_ROLE_BYTECODE &&
			       frames[i + 1]->label_number == frames[i]->label_number;
		if (!goes_on)
			frames[kept++] = frames[i];
	}
	return kept;
}

void pd_drop_runtime_frames(struct pd_stack *stack)
{
	if (!stack->cache.met_runtime)
		return;
	size_t count = drop_beside_java(stack->frames.items, stack->frames.count);
	stack->frames.count = drop_continuations(stack->frames.items, count);
}
