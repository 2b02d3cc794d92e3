/*
 * A function is called from few addresses but is hit at many. So a print takes the callers by their
 * addresses, and only the innermost frame by its name. That frame is seldom in the processor's
 * cache, so each step is taken for a whole bunch, and the waits overlap.
 */
#include "stacks/prints.h"

#include "format/sample_inline.h"
#include "stacks/depot.h"
#include "stacks/expect.h"

/** Reads as far as the call chain. False if the stack depends on more, or the sample is damaged. */
PD_INLINE bool read_to_chain(struct pd_events *events, const struct pd_record *record,
			     struct pd_sample *sample)
{
	struct pd_event *event = pd_event_of(events, record, &sample->stray);
	if (!pd_is_sample_without(record, event, PD_SAMPLE_READ | PD_SAMPLE_BRANCH_STACK))
		return false;
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_begin_sample(record, event, false, sample, &damage);
	pd_read_lists(&cur, event->attr.sample_type & PD_SAMPLE_CALLCHAIN, sample);
	return pd_cursor_ok(&cur);
}

/** Whether the innermost frame is the ip's, as it nearly always is. */
PD_INLINE bool starts_at_ip(const struct pd_sample *sample, enum pd_mode mode)
{
	struct pd_words chain = sample->callchain;
	if (!(sample->has & PD_SAMPLE_IP) || (mode != PD_MODE_USER && mode != PD_MODE_KERNEL))
		return false;
	if (chain.count < 2)
		return chain.count == 0;
	uint64_t marker = mode == PD_MODE_USER ? PD_CONTEXT_USER : PD_CONTEXT_KERNEL;
	return pd_word(chain, 0) == marker && pd_word(chain, 1) == sample->ip &&
	       sample->ip < PD_CONTEXT_FIRST;
}

PD_INLINE uint64_t hash_callers(const struct pd_sample *sample, enum pd_mode mode, uint64_t thread,
				struct pd_salt salt)
{
	struct pd_words chain = sample->callchain;
	uint64_t shape = (uint64_t)sample->who.event->index << 32 | chain.count << 8 | mode;
	uint64_t sum = pd_hash_pair(thread, shape, &salt);
	return chain.count > 2 ? sum + pd_hash_words(chain.data + 16, chain.count - 2, salt) : sum;
}

/** Makes a print of all but the innermost frame, and gives that frame's key. */
PD_INLINE bool begin_print(struct pd_stack_walker *walker, const struct pd_record *record,
			   struct pd_print *print, uint64_t *key, struct pd_job *job)
{
	struct pd_frame_cache *cache = &walker->stack.cache;
	enum pd_mode mode = pd_record_mode(record);
	struct pd_sample sample;
	if (!read_to_chain(&walker->depot->capture->events, record, &sample) ||
	    !starts_at_ip(&sample, mode) || pd_is_deferred(sample.callchain))
		return true;
	const struct pd_known_thread *thread =
		pd_thread_of(walker, &sample, record->number, &job->error);
	if (!thread)
		return false;
	struct pd_space space = pd_space_for(cache, mode, thread->process, thread->pid);
	const struct pd_span *span = pd_span_at(cache, space, sample.ip, thread->epoch, job);
	if (!span)
		return false;
	*key = sample.ip + span->bias;
	__builtin_prefetch(&cache->slots[pd_first_slot(cache->mask, *key)]);
	print->weight = pd_sample_period(&sample);
	print->number = hash_callers(&sample, mode, thread->print, walker->salt);
	return true;
}

static bool end_print(struct pd_stack_walker *walker, const struct pd_record *record, uint64_t key,
		      struct pd_print *print, struct pd_job *job)
{
	struct pd_frame_cache *cache = &walker->stack.cache;
	const struct pd_frame *frame =
		pd_frame_by_key(cache->slots, cache->mask, cache->frames.items, key);
	if (!frame && !(pd_read_stack(&walker->stack, record, job) &&
			(frame = pd_find_ip_frame(&walker->stack, job))))
		return false;
	uint64_t name = (uint64_t)frame->label_number << 8 | frame->role << 1 | frame->has_symbol;
	struct pd_salt salt = walker->salt;
	print->number = pd_hash_pair(print->number, name, &salt);
	return true;
}

bool pd_take_prints(struct pd_stack *stack, struct pd_bunch bunch, struct pd_print *prints,
		    struct pd_job *job)
{
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	struct pd_frame_cache *cache = &stack->cache;
	uint64_t keys[PD_BUNCH_SIZE] = { 0 };
	memset(prints, 0, bunch.count * sizeof(*prints));
	if (walker->depot->has_simpleperf_chains)
		return true;
	if (!pd_reserve_frames(cache, 1, &job->error))
		return false;
	pd_expect_threads(stack, bunch);
	for (size_t i = 0; i < bunch.count; i++) {
		if (!begin_print(walker, &bunch.samples[i], &prints[i], &keys[i], job))
			return false;
	}
	for (size_t i = 0; i < bunch.count; i++)
		__builtin_prefetch(
			&cache->frames.items[cache->slots[pd_first_slot(cache->mask, keys[i])]]);
	for (size_t i = 0; i < bunch.count; i++) {
		if (prints[i].number &&
		    !end_print(walker, &bunch.samples[i], keys[i], &prints[i], job))
			return false;
	}
	return true;
}
