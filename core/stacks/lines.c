#include "stacks/lines.h"

#include "base/cpu.h"

/* Most lines fit in one stride, so that their lengths cost no branch. */
enum {
	STRIDE = 96
};

typedef char piece __attribute__((vector_size(STRIDE / 3), aligned(1), may_alias));

bool pd_keep_line(struct pd_frame_cache *cache, struct pd_frame *frame, const struct pd_out *text,
		  struct pd_error *err)
{
	if (text->failed)
		return pd_fail_memory(err);
	char *line = pd_arena_allocate(&cache->lines, text->size + STRIDE, err);
	if (!line)
		return false;
	pd_arena_give_back(&cache->lines, STRIDE);
	frame->line = memcpy(line, text->data, text->size);
	frame->line_size = (uint32_t)text->size;
	cache->line_bytes += text->size;
	return true;
}

PD_INLINE void copy_lines(char *to, struct pd_frame *const *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *from = frames[i]->line;
		size_t size = frames[i]->line_size;
		size_t done = 0;
		pd_out_prefetch(to);
		do {
			((piece *)(to + done))[0] = ((const piece *)(from + done))[0];
			((piece *)(to + done))[1] = ((const piece *)(from + done))[1];
			((piece *)(to + done))[2] = ((const piece *)(from + done))[2];
			done += STRIDE;
		} while (__builtin_expect(done < size, 0));
		to += size;
	}
}

PD_WIDE static void copy_lines_wide(char *to, struct pd_frame *const *frames, size_t count)
{
	copy_lines(to, frames, count);
}

void pd_out_lines(struct pd_out *out, const struct pd_stack *stack)
{
	char *to = pd_out_room(out, stack->line_bytes + STRIDE);
	if (to && pd_cpu_is_wide())
		copy_lines_wide(to, stack->frames.items, stack->frames.count);
	else if (to)
		copy_lines(to, stack->frames.items, stack->frames.count);
	out->size += stack->line_bytes;
}
