#include "stacks/expect.h"

#include "stacks/depot.h"

enum {
	LINE_SIZE = 64,
	USUAL_SET_SIZE = 4 * LINE_SIZE, /* The hints, and the first few ways. */
	/* Tables that are no larger stay in the cache. */
	FEW_THREADS = 256,
	FEW_FRAMES = 2048,
};

/** A part of a field, if the sample is laid out as the first event's are; otherwise anything. */
PD_INLINE uint64_t peek(const struct pd_record *record, size_t at, size_t size)
{
	return at + size <= record->bytes.size
		       ? pd_load(record->bytes.data + at, size, record->big_endian)
		       : 0;
}

static const struct pd_event *first_event(const struct pd_stack *stack)
{
	const struct pd_stack_walker *walker = (const struct pd_stack_walker *)stack;
	return pd_event_for(&walker->depot->capture->events, 0, UINT64_MAX);
}

void pd_expect_threads(const struct pd_stack *stack, struct pd_bunch bunch)
{
	const struct pd_stack_walker *walker = (const struct pd_stack_walker *)stack;
	const struct pd_event *event = first_event(stack);
	if (!event || stack->cache.tasks->threads.count <= FEW_THREADS)
		return;
	size_t at = event->head_at[PD_HEAD_TID];
	for (size_t i = 0; i < bunch.count; i++) {
		int32_t pid = (int32_t)peek(&bunch.samples[i], at, 4);
		uint32_t tid = (uint32_t)peek(&bunch.samples[i], at + 4, 4);
		const struct pd_known_thread *thread = &walker->threads[tid & walker->thread_mask];
		__builtin_prefetch(thread);
		__builtin_prefetch(&thread->print);
		for (size_t done = 0; done < USUAL_SET_SIZE; done += LINE_SIZE)
			__builtin_prefetch((const char *)pd_spans_of(&stack->cache, pid) + done);
	}
}

PD_INLINE uint64_t guess_key(const struct pd_frame_cache *cache, const struct pd_event *event,
			     const struct pd_record *record)
{
	int32_t pid = (int32_t)peek(record, event->head_at[PD_HEAD_TID], 4);
	uint64_t ip = peek(record, event->head_at[PD_HEAD_IP], 8);
	struct pd_span_set *set =
		pd_spans_of(cache, pd_record_mode(record) == PD_MODE_KERNEL ? -1 : pid);
	return ip + set->ways[*pd_hint_for(set, ip)].bias;
}

void pd_expect_frames(const struct pd_stack *stack, struct pd_bunch bunch, bool lines)
{
	const struct pd_frame_cache *cache = &stack->cache;
	const struct pd_event *event = first_event(stack);
	pd_expect_threads(stack, bunch);
	if (!event || cache->frames.count <= FEW_FRAMES)
		return;
	const uint32_t *slots[PD_BUNCH_SIZE];
	for (size_t i = 0; i < bunch.count; i++) {
		slots[i] = pd_likely_slot(cache, guess_key(cache, event, &bunch.samples[i]));
		__builtin_prefetch(slots[i]);
	}
	for (size_t i = 0; i < bunch.count; i++)
		__builtin_prefetch(&cache->frames.items[*slots[i]]);
	for (size_t i = 0; lines && i < bunch.count; i++) {
		const struct pd_frame *frame = &cache->frames.items[*slots[i]];
		if (!frame->line)
			continue;
		__builtin_prefetch(frame->line);
		__builtin_prefetch(frame->line + frame->line_size);
	}
}
