/*
 * A function is called from few addresses but is hit at many. So a print takes the callers by their
 * addresses, and only the innermost frame by its name. That frame is seldom in the processor's
 * cache, so each step is taken for a whole bunch, and the waits overlap.
 */
#include "stacks/prints.h"

#include "format/records/sample_inline.h"
#include "stacks/depot.h"
#include "stacks/expect.h"

/** What a print takes from a sample's event, thread and mapping. Mostly, the next has the same. */
struct setting {
	const struct pd_event *event; /* NULL if there is none. */
	enum pd_mode mode;
	uint64_t ids; /* The pid and the tid. */
	uint64_t first_ip;
	uint64_t size_less_one;
	uint64_t bias;
	uint64_t print;
	uint64_t weight; /* Of samples that have no period. */
};

/** The prints of a bunch, between the steps. */
struct parts {
	uint64_t keys[PD_BUNCH_SIZE]; /* Of the innermost frames. */
	struct pd_words callers[PD_BUNCH_SIZE];
	uint64_t hashes[PD_BUNCH_SIZE]; /* Of the callers. */
};

/** The sample's head must be whole. For a field that it lacks, this is the record's header. */
PD_INLINE uint64_t field_of(const struct pd_record *record, const struct pd_event *event,
			    enum pd_head_field field)
{
	return pd_load(record->bytes.data + event->head_at[field], 8, false);
}

/** A sample without a time is in no era, and so in no setting but its own. */
PD_INLINE bool is_in_setting(const struct pd_record *record, const struct pd_event *event,
			     const struct setting *setting, const struct pd_era *era)
{
	return event == setting->event && record->bytes.size >= event->head_end &&
	       pd_record_mode(record) == setting->mode &&
	       field_of(record, event, PD_HEAD_TID) == setting->ids &&
	       field_of(record, event, PD_HEAD_TIME) - era->first_time < era->duration &&
	       field_of(record, event, PD_HEAD_IP) - setting->first_ip <= setting->size_less_one;
}

/** False if the stack depends on more than the sample's ip and call chain, and on failure. */
PD_INLINE bool find_setting(struct pd_stack_walker *walker, const struct pd_record *record,
			    struct pd_event *event, struct setting *setting, struct pd_job *job)
{
	struct pd_frame_cache *cache = &walker->stack.cache;
	enum pd_mode mode = pd_record_mode(record);
	if (!pd_is_sample_without(record, event, PD_SAMPLE_READ | PD_SAMPLE_BRANCH_STACK) ||
	    !(event->attr.sample_type & PD_SAMPLE_IP) ||
	    (mode != PD_MODE_USER && mode != PD_MODE_KERNEL))
		return false;
	struct pd_sample sample;
	pd_load_head(record->bytes.data, event, false, &sample);
	const struct pd_known_thread *thread =
		pd_thread_of(walker, &sample, record->number, &job->error);
	if (!thread)
		return false;
	struct pd_space space = pd_space_for(cache, mode, thread->process, thread->pid);
	const struct pd_span *span = pd_span_at(cache, space, sample.ip, thread->epoch, job);
	if (!span)
		return false;
	struct pd_salt salt = walker->salt;
	*setting = (struct setting){
		.event = event,
		.mode = mode,
		.ids = field_of(record, event, PD_HEAD_TID),
		.first_ip = span->first,
		.size_less_one = span->size_less_one,
		.bias = span->bias,
		.print = pd_hash_pair(thread->print, event->index << 8 | mode, &salt),
		.weight = pd_sample_period(&sample),
	};
	return true;
}

/** False unless the chain is empty, or is whole, starts at the ip and has no deferred part. */
PD_INLINE bool find_callers(const struct pd_record *record, const struct setting *setting,
			    uint64_t ip, struct pd_words *callers)
{
	const struct pd_event *event = setting->event;
	if (!(event->attr.sample_type & PD_SAMPLE_CALLCHAIN))
		return true;
	struct pd_words rest = { record->bytes.data + event->head_end,
				 (record->bytes.size - event->head_end) / 8 };
	if (rest.count == 0 || pd_word(rest, 0) >= rest.count)
		return false;
	struct pd_words chain = { rest.data + 8, pd_word(rest, 0) };
	if (chain.count < 2)
		return chain.count == 0;
	uint64_t marker = setting->mode == PD_MODE_USER ? PD_CONTEXT_USER : PD_CONTEXT_KERNEL;
	if (pd_word(chain, 0) != marker || pd_word(chain, 1) != ip || ip >= PD_CONTEXT_FIRST ||
	    pd_is_deferred(chain))
		return false;
	callers->data = chain.data + 16;
	callers->count = chain.count - 2;
	return true;
}

/** Gives each print its weight and a number for its setting, or leaves it 0. */
static bool begin_prints(struct pd_stack_walker *walker, struct pd_bunch bunch,
			 struct pd_print *prints, struct parts *parts, struct pd_job *job)
{
	struct pd_events *events = &walker->depot->capture->events;
	struct setting setting = { 0 };
	for (size_t i = 0; i < bunch.count; i++) {
		const struct pd_record *record = &bunch.samples[i];
		bool stray;
		struct pd_event *event = pd_event_of(events, record, &stray);
		if (!event || (!is_in_setting(record, event, &setting, &walker->era) &&
			       !find_setting(walker, record, event, &setting, job)))
			continue;
		uint64_t ip = field_of(record, event, PD_HEAD_IP);
		if (!find_callers(record, &setting, ip, &parts->callers[i]))
			continue;
		parts->keys[i] = ip + setting.bias;
		prints[i].number = setting.print + parts->callers[i].count;
		prints[i].weight = event->head_at[PD_HEAD_PERIOD]
					   ? field_of(record, event, PD_HEAD_PERIOD)
					   : setting.weight;
	}
	return !pd_failed(&job->error);
}

/** The innermost frame. NULL on failure. */
PD_INLINE const struct pd_frame *frame_of(struct pd_stack *stack, const struct pd_record *record,
					  uint64_t key, struct pd_job *job)
{
	struct pd_frame_cache *cache = &stack->cache;
	const struct pd_frame *frame = pd_frame_by_key(cache->slots, cache->frames.items, key);
	if (frame || !pd_read_stack(stack, record, job))
		return frame;
	return pd_find_ip_frame(stack, job);
}

static bool end_prints(struct pd_stack_walker *walker, struct pd_bunch bunch,
		       struct pd_print *prints, const struct parts *parts, struct pd_job *job)
{
	for (size_t i = 0; i < bunch.count; i++) {
		if (!prints[i].number)
			continue;
		const struct pd_frame *frame =
			frame_of(&walker->stack, &bunch.samples[i], parts->keys[i], job);
		if (!frame)
			return false;
		uint64_t name =
			(uint64_t)frame->label_number << 8 | frame->role << 1 | frame->has_symbol;
		struct pd_salt salt = walker->salt;
		prints[i].number = pd_hash_pair(prints[i].number + parts->hashes[i], name, &salt);
	}
	return true;
}

bool pd_take_prints(struct pd_stack *stack, struct pd_bunch bunch, struct pd_print *prints,
		    struct pd_job *job)
{
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	struct pd_frame_cache *cache = &stack->cache;
	struct parts parts = { 0 };
	memset(prints, 0, bunch.count * sizeof(*prints));
	if (walker->depot->has_simpleperf_chains)
		return true;
	if (!pd_reserve_frames(cache, 1, &job->error))
		return false;
	pd_expect_threads(stack, bunch);
	if (!begin_prints(walker, bunch, prints, &parts, job))
		return false;
	const uint32_t *slots[PD_BUNCH_SIZE];
	for (size_t i = 0; i < bunch.count; i++) {
		slots[i] = pd_likely_slot(cache, parts.keys[i]);
		__builtin_prefetch(slots[i]);
	}
	pd_hash_rows(&walker->row_key, parts.callers, bunch.count, parts.hashes);
	for (size_t i = 0; i < bunch.count; i++)
		__builtin_prefetch(&cache->frames.items[*slots[i]]);
	return end_prints(walker, bunch, prints, &parts, job);
}
