/* The frames of a sample: its call chain, joined with the parts that other records hold. */
#include "stacks/depot.h"

/** A call chain in two parts: the sample's own, then user addresses from elsewhere. */
struct chain {
	struct pd_words own;
	struct pd_words user;
	size_t branches; /* In place of `user`: entries of a branch stack that holds calls. */
};

/** How many entries come before the user part. */
static size_t kernel_length(struct pd_words chain, enum pd_mode mode)
{
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t entry = pd_word(chain, i);
		bool unmarked = i == 0 && entry < PD_CONTEXT_FIRST && mode == PD_MODE_USER;
		if (entry == PD_CONTEXT_USER || unmarked)
			return i;
	}
	return chain.count;
}

static void join_user_part(struct pd_stack_walker *walker, struct chain *chain,
			   struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_sample *sample = &stack->sample;
	const struct pd_chains *chains = walker->depot->chains;
	size_t kernel = kernel_length(chain->own, stack->mode);
	size_t user = kernel < chain->own.count ? chain->own.count - kernel - 1 : 0;
	struct pd_words other = pd_simpleperf_chain(chains, &sample->who, &walker->joined, err);
	if (other.count > user) {
		chain->own.count = kernel;
		chain->user = other;
	} else if (sample->has & PD_SAMPLE_BRANCH_STACK && sample->branches.count &&
		   sample->who.event->attr.branch_sample_type & PD_BRANCH_CALL_STACK) {
		chain->own.count = kernel;
		chain->branches = sample->branches.count;
	} else {
		stack->not_unwound =
			user == 0 && sample->has & PD_SAMPLE_STACK_USER && sample->stack_dyn_size;
	}
}

PD_INLINE struct pd_words own_chain(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_CALLCHAIN ? sample->callchain : (struct pd_words){ 0 };
}

PD_INLINE bool may_have_user_part_elsewhere(const struct pd_stack_walker *walker)
{
	return walker->stack.sample.has & PD_SAMPLE_BRANCH_STACK ||
	       walker->depot->has_simpleperf_chains;
}

PD_INLINE struct chain gather_chain(struct pd_stack_walker *walker, struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_sample *sample = &stack->sample;
	struct chain chain = { own_chain(sample) };
	stack->unfinished = false;
	stack->not_unwound = false;
	if (pd_is_deferred(chain.own)) {
		uint64_t cookie = pd_word(chain.own, chain.own.count - 1);
		chain.user = pd_deferred_chain(walker->depot->chains, &sample->who, cookie,
					       &walker->joined, err);
		chain.own.count -= 2;
		stack->unfinished = !chain.user.data;
	} else if (sample->has & PD_SAMPLE_STACK_USER || may_have_user_part_elsewhere(walker)) {
		join_user_part(walker, &chain, err);
	}
	return chain;
}

bool pd_check_chain(struct pd_stack *stack, struct pd_job *job)
{
	gather_chain((struct pd_stack_walker *)stack, &job->error);
	return !pd_failed(&job->error);
}

PD_INLINE struct pd_space space_for(const struct pd_stack_walker *walker, enum pd_mode mode)
{
	return pd_space_for(&walker->stack.cache, mode, walker->process, walker->stack.pid);
}

static enum pd_mode mode_after(uint64_t marker)
{
	switch (marker) {
	case PD_CONTEXT_KERNEL:
		return PD_MODE_KERNEL;
	case PD_CONTEXT_USER:
		return PD_MODE_USER;
	case PD_CONTEXT_GUEST_KERNEL:
		return PD_MODE_GUEST_KERNEL;
	default:
		return PD_MODE_HYPERVISOR;
	}
}

static struct pd_frame *frame_in(struct pd_frame_cache *cache, const struct pd_span *span,
				 uint64_t address, struct pd_job *job)
{
	return pd_frame_by_key(cache->slots, cache->frames.items, address + span->bias)
		       ?: pd_add_frame(cache, span, address, job);
}

static struct pd_frame *frame_for(struct pd_stack_walker *walker, enum pd_mode mode,
				  uint64_t address, struct pd_job *job)
{
	struct pd_frame_cache *cache = &walker->stack.cache;
	const struct pd_span *span =
		pd_span_at(cache, space_for(walker, mode), address, walker->era.epoch, job);
	return span ? frame_in(cache, span, address, job) : NULL;
}

/**
 * The hottest loop of a profile. Adds frames for as long as they lie in one span and are known, and
 * returns where it stopped. It calls nothing, so all of it stays in registers.
 */
PD_INLINE const uint8_t *add_known_frames(struct pd_stack *stack, const struct pd_span *span,
					  const uint8_t *at, const uint8_t *end, bool big_endian)
{
	struct pd_frame_slots slots = stack->cache.slots;
	struct pd_frame *known = stack->cache.frames.items;
	struct pd_frame **next = stack->frames.items + stack->frames.count;
	uint64_t line_bytes = stack->line_bytes;
	uint64_t first = span->first;
	uint64_t first_key = first + span->bias;
	/* With the markers outside it, the usual address needs only one test. */
	uint64_t reach = PD_MIN(span->size_less_one, PD_CONTEXT_FIRST - 1 - first);
	do {
		uint64_t distance = pd_load(at, 8, big_endian) - first;
		if (distance > reach)
			break;
		struct pd_frame *frame = pd_frame_by_key(slots, known, first_key + distance);
		if (!frame)
			break;
		line_bytes += frame->line_size;
		*next++ = frame;
		at += 8;
	} while (at < end);
	stack->frames.count = (size_t)(next - stack->frames.items);
	stack->line_bytes = line_bytes;
	return at;
}

PD_INLINE bool add_frames_in_order(struct pd_stack_walker *walker, struct pd_words chain,
				   bool big_endian, enum pd_mode mode, struct pd_job *job)
{
	struct pd_space space = space_for(walker, mode);
	const uint8_t *end = chain.data + 8 * chain.count;
	for (const uint8_t *at = chain.data; at < end;) {
		uint64_t address = pd_load(at, 8, big_endian);
		if (address >= PD_CONTEXT_FIRST) {
			space = space_for(walker, mode_after(address));
			at += address == PD_CONTEXT_USER_DEFERRED && end - at > 8 ? 16 : 8;
			continue;
		}
		const struct pd_span *span =
			pd_span_at(&walker->stack.cache, space, address, walker->era.epoch, job);
		if (!span)
			return false;
		const uint8_t *start = at;
		at = add_known_frames(&walker->stack, span, at, end, big_endian);
		if (at == start && !frame_in(&walker->stack.cache, span, address, job))
			return false;
	}
	return true;
}

static bool add_frames(struct pd_stack_walker *walker, struct pd_words chain, enum pd_mode mode,
		       struct pd_job *job)
{
	/* Each byte order gets a loop of its own. */
	return chain.big_endian ? add_frames_in_order(walker, chain, true, mode, job)
				: add_frames_in_order(walker, chain, false, mode, job);
}

static bool add_frame(struct pd_stack_walker *walker, struct pd_frame *frame)
{
	struct pd_stack *stack = &walker->stack;
	if (!frame)
		return false;
	stack->line_bytes += frame->line_size;
	stack->frames.items[stack->frames.count++] = frame;
	return true;
}

/** The newest call's target is the function that runs; each call's source is a caller. */
static bool add_calls(struct pd_stack_walker *walker, size_t count, struct pd_job *job)
{
	const struct pd_sample *sample = &walker->stack.sample;
	struct pd_words entries = sample->branches.entries;
	bool at_ip = walker->stack.mode == PD_MODE_USER && sample->has & PD_SAMPLE_IP;
	uint64_t innermost = at_ip ? sample->ip : pd_word(entries, 1);
	bool ok = add_frame(walker, frame_for(walker, PD_MODE_USER, innermost, job));
	for (size_t i = 0; ok && i < count; i++)
		ok = add_frame(walker,
			       frame_for(walker, PD_MODE_USER, pd_word(entries, 3 * i), job));
	return ok;
}

struct pd_frame *pd_find_ip_frame(struct pd_stack *stack, struct pd_job *job)
{
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	if (walker->ip_frame ||
	    (!walker->has_room && !pd_reserve_frames(&stack->cache, 1, &job->error)))
		return walker->ip_frame;
	walker->has_room = true;
	bool has_ip = stack->sample.has & PD_SAMPLE_IP;
	walker->ip_frame = frame_for(walker, has_ip ? stack->mode : PD_MODE_HYPERVISOR,
				     has_ip ? stack->sample.ip : 0, job);
	return walker->ip_frame;
}

bool pd_find_frames(struct pd_stack *stack, struct pd_job *job)
{
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	struct chain chain = gather_chain(walker, &job->error);
	size_t most = chain.own.count + chain.user.count + chain.branches + 2;
	stack->frames.count = 0;
	stack->line_bytes = 0;
	walker->ip_frame = NULL;
	if (pd_failed(&job->error) || !pd_reserve(&stack->frames, most, &job->error) ||
	    !pd_reserve_frames(&stack->cache, most, &job->error))
		return false;
	walker->has_room = true;
	if ((chain.own.count && !add_frames(walker, chain.own, stack->mode, job)) ||
	    (chain.user.count && !add_frames(walker, chain.user, PD_MODE_USER, job)) ||
	    (chain.branches && !add_calls(walker, chain.branches, job)))
		return false;
	if (stack->frames.count || !(stack->sample.has & PD_SAMPLE_IP))
		return true;
	return add_frame(walker, pd_find_ip_frame(stack, job));
}
