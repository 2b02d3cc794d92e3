#include "stacks/stack.h"

#include <stdio.h>

#include "format/analysis.h"
#include "format/reader.h"
#include "stacks/chains.h"
#include "stacks/hash.h"
#include "stacks/readings.h"

/** A thread as it was at one epoch. */
struct known_thread {
	int32_t pid;
	int32_t tid;
	pd_epoch epoch;
	size_t name; /* In pd_tasks.comms. */
	const struct pd_process *process;
	const struct pd_label *comm; /* NULL in a free slot. */
	struct pd_bytes raw_comm;
};

struct walker {
	struct pd_stack stack; /* First, so that each leads to the other. */
	struct depot *depot;
	struct walker *next_idle;
	const struct pd_process *process;
	pd_epoch epoch;
	bool has_room;		   /* The cache has room for this sample's frames. */
	struct pd_frame *ip_frame; /* NULL until it has been asked for. */
	struct known_thread *threads;
	size_t thread_mask;
	struct pd_salt salt;
	struct pd_readings_page page;
	pd_buffer joined;
};

/** The walkers that nobody has borrowed, and what all of them read. */
struct depot {
	struct pd_capture *capture;
	const struct pd_chains *chains;
	const struct pd_readings *readings;
	bool has_simpleperf_chains;
	pthread_mutex_t mutex;
	struct walker *idle;
	size_t idle_count;
};

static void destroy_walker(struct walker *walker)
{
	free(walker->stack.shares.items);
	free(walker->stack.frames.items);
	pd_frame_cache_deinit(&walker->stack.cache);
	free(walker->threads);
	free(walker->page.bytes.items);
	free(walker->joined.items);
	free(walker);
}

static void destroy_depot(void *result)
{
	struct depot *depot = result;
	while (depot->idle) {
		struct walker *walker = depot->idle;
		depot->idle = walker->next_idle;
		destroy_walker(walker);
	}
	free(depot);
}

static void *build_depot(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_readings *readings = pd_readings_of(capture, job);
	const struct pd_chains *chains = readings ? pd_chains_of(capture, job) : NULL;
	struct depot *depot = chains ? pd_allocate(1, sizeof(*depot), &job->error) : NULL;
	if (depot)
		*depot =
			(struct depot){ capture, chains, readings, pd_has_simpleperf_chains(chains),
					PTHREAD_MUTEX_INITIALIZER };
	return depot;
}

static struct walker *create_walker(struct depot *depot, struct pd_job *job)
{
	struct walker *walker = pd_allocate(1, sizeof(*walker), &job->error);
	if (!walker)
		return NULL;
	walker->depot = depot;
	walker->salt = pd_salt_from(walker);
	struct pd_frame_cache *cache = &walker->stack.cache;
	if (pd_frame_cache_init(cache, depot->capture, job)) {
		size_t slots = pd_slots_for_tasks(depot->capture, 4 * cache->tasks->threads.count);
		walker->thread_mask = slots - 1;
		walker->threads = pd_allocate_table(slots, sizeof(*walker->threads), &job->error);
	}
	if (walker->threads)
		return walker;
	destroy_walker(walker);
	return NULL;
}

struct pd_stack *pd_borrow_stack(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_depot, destroy_depot };
	struct depot *depot = pd_analyse(capture, &analysis, 0, job);
	if (!depot)
		return NULL;
	pthread_mutex_lock(&depot->mutex);
	struct walker *walker = depot->idle;
	if (walker) {
		depot->idle = walker->next_idle;
		depot->idle_count--;
	}
	pthread_mutex_unlock(&depot->mutex);
	if (walker)
		return &walker->stack;
	return (struct pd_stack *)create_walker(depot, job);
}

void pd_return_stack(struct pd_stack *stack)
{
	if (!stack)
		return;
	struct walker *walker = (struct walker *)stack;
	struct depot *depot = walker->depot;
	pthread_mutex_lock(&depot->mutex);
	bool wanted = depot->idle_count <= depot->capture->pool.width;
	if (wanted) {
		walker->next_idle = depot->idle;
		depot->idle = walker;
		depot->idle_count++;
	}
	pthread_mutex_unlock(&depot->mutex);
	if (!wanted)
		destroy_walker(walker);
}

/* Whose sample it is */

static bool name_thread(struct pd_frame_cache *cache, struct known_thread *known,
			struct pd_error *err)
{
	char room[16];
	struct pd_bytes name = { 0 };
	if (known->name != PD_NO_NAME)
		name = cache->tasks->comms.list.items[known->name];
	bool recorded = name.size;
	if (!recorded) {
		snprintf(room, sizeof(room), ":%" PRId32, known->tid);
		name = pd_bytes_of(known->tid ? room : "swapper");
	}
	known->comm = pd_label_for(cache->labels, name, err);
	bool escaped = recorded && known->comm && known->comm->size != name.size;
	known->raw_comm = escaped ? name : (struct pd_bytes){ 0 };
	return known->comm;
}

static bool find_thread(struct walker *walker, struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_tasks *tasks = stack->cache.tasks;
	struct known_thread *known = &walker->threads[(uint32_t)stack->tid & walker->thread_mask];
	bool same_thread = known->comm && known->tid == stack->tid && known->pid == stack->pid;
	if (!same_thread || known->epoch != walker->epoch) {
		const struct pd_thread *thread = pd_thread_at(tasks, stack->tid, walker->epoch);
		size_t name = thread ? pd_comm_at(thread, walker->epoch) : PD_NO_NAME;
		bool same_name = same_thread && name == known->name;
		known->pid = stack->pid;
		known->tid = stack->tid;
		known->epoch = walker->epoch;
		known->name = name;
		known->process = pd_process_at(tasks, stack->pid, walker->epoch);
		if (!same_name && !name_thread(&stack->cache, known, err))
			return false;
	}
	walker->process = known->process;
	stack->comm = known->comm;
	stack->raw_comm = known->raw_comm;
	return true;
}

/* What it weighs */

static bool share_by_readings(struct walker *walker, uint64_t record_number, struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_counters *counters = &stack->sample.read;
	const uint64_t *rises = pd_rises_of(walker->depot->readings, record_number, counters->count,
					    &walker->page, err);
	for (size_t i = 0; rises && i < counters->count; i++) {
		uint64_t id = pd_word(counters->ids, i * counters->stride);
		struct pd_share share = {
			pd_event_by_id(&walker->depot->capture->events, id, record_number), rises[i]
		};
		/* The first counter is the sample's own, even in a capture that lists no IDs. */
		if (!share.event && i == 0)
			share.event = stack->sample.who.event;
		if (share.event && share.weight && !pd_push(&stack->shares, share, err))
			return false;
	}
	return rises;
}

bool pd_read_stack(struct pd_stack *stack, const struct pd_record *record, struct pd_job *job)
{
	struct walker *walker = (struct walker *)stack;
	const struct pd_sample *sample = &stack->sample;
	struct pd_error
		damage; /* `problems` reports it. Zeroing all of it would show in a profile. */
	damage.cause = PD_OK;
	pd_read_sample(&walker->depot->capture->events, record, &stack->sample, &damage);
	if (!sample->who.event)
		return false;
	stack->mode = pd_record_mode(record);
	stack->pid = sample->has & PD_SAMPLE_TID ? sample->who.pid : -1;
	stack->tid = sample->has & PD_SAMPLE_TID ? sample->who.tid : -1;
	stack->shares.count = 0;
	stack->frames.count = 0;
	walker->has_room = false;
	walker->ip_frame = NULL;
	walker->epoch = pd_epoch_of(stack->cache.tasks, sample->who.time, record->number);
	struct pd_share whole = { sample->who.event, pd_sample_period(sample) };
	bool ok = pd_sample_has_readings(sample)
			  ? share_by_readings(walker, record->number, &job->error)
			  : pd_push(&stack->shares, whole, &job->error);
	return ok && stack->shares.count && find_thread(walker, &job->error);
}

/* Its frames */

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

static void join_user_part(struct walker *walker, struct chain *chain, struct pd_error *err)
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

PD_INLINE bool is_deferred(struct pd_words chain)
{
	return chain.count >= 2 && pd_word(chain, chain.count - 2) == PD_CONTEXT_USER_DEFERRED;
}

PD_INLINE bool may_have_user_part_elsewhere(const struct walker *walker)
{
	return walker->stack.sample.has & PD_SAMPLE_BRANCH_STACK ||
	       walker->depot->has_simpleperf_chains;
}

PD_INLINE struct chain gather_chain(struct walker *walker, struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_sample *sample = &stack->sample;
	struct chain chain = { own_chain(sample) };
	stack->unfinished = false;
	stack->not_unwound = false;
	if (is_deferred(chain.own)) {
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

uint64_t pd_fingerprint(const struct pd_stack *stack)
{
	const struct walker *walker = (const struct walker *)stack;
	const struct pd_sample *sample = &stack->sample;
	struct pd_words chain = own_chain(sample);
	if (is_deferred(chain) || may_have_user_part_elsewhere(walker))
		return 0;
	bool has_ip = sample->has & PD_SAMPLE_IP;
	struct pd_salt salt = walker->salt;
	uint64_t sum = pd_hash_pair(has_ip ? sample->ip : 0, (uintptr_t)walker->process, &salt);
	sum += pd_hash_pair((uint64_t)walker->epoch << 32 | stack->comm->number,
			    (uint64_t)chain.count << 8 | stack->mode << 1 | has_ip, &salt);
	return sum + pd_hash_words(chain.data, chain.count, salt);
}

bool pd_check_chain(struct pd_stack *stack, struct pd_job *job)
{
	gather_chain((struct walker *)stack, &job->error);
	return !pd_failed(&job->error);
}

/** Whose mappings the addresses of a mode are in; NULL if the capture cannot have them. */
static const struct pd_process *process_for(const struct walker *walker, enum pd_mode mode)
{
	if (mode == PD_MODE_KERNEL)
		return &walker->stack.cache.tasks->kernel;
	if (mode == PD_MODE_GUEST_KERNEL)
		return &walker->stack.cache.tasks->guest_kernel;
	return mode == PD_MODE_USER || mode == PD_MODE_UNKNOWN ? walker->process : NULL;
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
	struct pd_frame_slot *slot =
		pd_frame_slot_for(cache->slots, cache->mask, address + span->bias);
	if (!slot->line_size && !pd_add_frame(cache, slot, span, address, job))
		return NULL;
	return &cache->frames.items[slot->frame];
}

static struct pd_frame *frame_for(struct walker *walker, enum pd_mode mode, uint64_t address,
				  struct pd_job *job)
{
	struct pd_frame_cache *cache = &walker->stack.cache;
	const struct pd_span *span =
		pd_span_at(cache, process_for(walker, mode), address, walker->epoch, job);
	return span ? frame_in(cache, span, address, job) : NULL;
}

/**
 * The hottest loop of a profile. Adds frames for as long as they lie in one span and are known, and
 * returns where it stopped. It calls nothing, so all of it stays in registers.
 */
PD_INLINE const uint8_t *add_known_frames(struct pd_stack *stack, const struct pd_span *span,
					  const uint8_t *at, const uint8_t *end, bool big_endian)
{
	struct pd_frame_slot *slots = stack->cache.slots;
	size_t mask = stack->cache.mask;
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
		const struct pd_frame_slot *slot =
			pd_frame_slot_for(slots, mask, first_key + distance);
		if (!slot->line_size)
			break;
		line_bytes += slot->line_size;
		*next++ = &known[slot->frame];
		at += 8;
	} while (at < end);
	stack->frames.count = (size_t)(next - stack->frames.items);
	stack->line_bytes = line_bytes;
	return at;
}

PD_INLINE bool add_frames_in_order(struct walker *walker, struct pd_words chain, bool big_endian,
				   enum pd_mode mode, struct pd_job *job)
{
	const struct pd_process *process = process_for(walker, mode);
	const uint8_t *end = chain.data + 8 * chain.count;
	for (const uint8_t *at = chain.data; at < end;) {
		uint64_t address = pd_load(at, 8, big_endian);
		if (address >= PD_CONTEXT_FIRST) {
			process = process_for(walker, mode_after(address));
			at += address == PD_CONTEXT_USER_DEFERRED && end - at > 8 ? 16 : 8;
			continue;
		}
		const struct pd_span *span =
			pd_span_at(&walker->stack.cache, process, address, walker->epoch, job);
		if (!span)
			return false;
		const uint8_t *start = at;
		at = add_known_frames(&walker->stack, span, at, end, big_endian);
		if (at == start && !frame_in(&walker->stack.cache, span, address, job))
			return false;
	}
	return true;
}

static bool add_frames(struct walker *walker, struct pd_words chain, enum pd_mode mode,
		       struct pd_job *job)
{
	/* Each byte order gets a loop of its own. */
	return chain.big_endian ? add_frames_in_order(walker, chain, true, mode, job)
				: add_frames_in_order(walker, chain, false, mode, job);
}

static bool add_frame(struct walker *walker, struct pd_frame *frame)
{
	struct pd_stack *stack = &walker->stack;
	if (!frame)
		return false;
	stack->line_bytes += frame->line_size;
	stack->frames.items[stack->frames.count++] = frame;
	return true;
}

/** The newest call's target is the function that runs; each call's source is a caller. */
static bool add_calls(struct walker *walker, size_t count, struct pd_job *job)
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
	struct walker *walker = (struct walker *)stack;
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
	struct walker *walker = (struct walker *)stack;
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
