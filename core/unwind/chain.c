#include "unwind/chain.h"

#include "format/analysis.h"

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_outside_chains *outside = pd_outside_chains_of(capture, job);
	struct pd_chain_sources *sources =
		outside ? pd_allocate(1, sizeof(*sources), &job->error) : NULL;
	if (!sources)
		return NULL;
	*sources = (struct pd_chain_sources){
		.capture = capture,
		.outside = outside,
		.has_simpleperf_chains = pd_has_simpleperf_chains(outside),
		.callers_are_exact = pd_feature_at_open(capture, PD_FEATURE_META_INFO),
	};
	return sources;
}

const struct pd_chain_sources *pd_chain_sources_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, free };
	return pd_analyse(capture, &analysis, 0, job);
}

void pd_chain_reader_deinit(struct pd_chain_reader *reader)
{
	free(reader->loaded.items);
	free(reader->joined.items);
}

PD_INLINE bool add_entry(pd_buffer *joined, uint64_t entry, struct pd_error *err)
{
	if (!pd_reserve(joined, joined->count + 8, err))
		return false;
	pd_store(joined->items + joined->count, 8, false, entry);
	joined->count += 8;
	return true;
}

static bool add_entries(pd_buffer *joined, struct pd_words entries, struct pd_error *err)
{
	for (size_t i = 0; i < entries.count; i++) {
		if (!add_entry(joined, pd_word(entries, i), err))
			return false;
	}
	return true;
}

/** Puts a marker in place of all that follows the first entries. */
static bool begin_user_part(pd_buffer *joined, size_t kept, struct pd_error *err)
{
	joined->count = 8 * kept;
	return add_entry(joined, PD_CONTEXT_USER, err);
}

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

static void join_deferred(struct pd_chain_reader *reader, const struct pd_sample *sample,
			  struct pd_chain *chain, struct pd_error *err)
{
	struct pd_words own = sample->callchain;
	struct pd_words user = pd_deferred_chain(reader->sources->outside, &sample->who,
						 pd_word(own, own.count - 1), &reader->loaded, err);
	if (!user.data)
		chain->end = PD_STACK_NEVER_CAME;
	if (begin_user_part(&reader->joined, own.count - 2, err))
		add_entries(&reader->joined, user, err);
}

/** The newest call's target is the function that runs; each call's source is a caller. */
static void add_calls(pd_buffer *joined, const struct pd_sample *sample, enum pd_mode mode,
		      struct pd_error *err)
{
	struct pd_words branches = sample->branches.entries;
	bool at_ip = mode == PD_MODE_USER && sample->has & PD_SAMPLE_IP;
	add_entry(joined, at_ip ? sample->ip : pd_word(branches, 1), err);
	for (size_t i = 0; i < sample->branches.count; i++)
		add_entry(joined, pd_word(branches, 3 * i), err);
}

static bool has_call_stack(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_BRANCH_STACK && sample->branches.count &&
	       sample->who.event->attr.branch_sample_type & PD_BRANCH_CALL_STACK;
}

static void join_user_part(struct pd_chain_reader *reader, const struct pd_sample *sample,
			   struct pd_words own, enum pd_mode mode, const struct pd_moment *moment,
			   struct pd_chain *chain, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	pd_buffer *joined = &reader->joined;
	size_t kernel = kernel_length(own, mode);
	size_t user = kernel < own.count ? own.count - kernel - 1 : 0;
	struct pd_words other =
		pd_simpleperf_chain(reader->sources->outside, &sample->who, &reader->loaded, err);
	if (other.count > user) {
		if (begin_user_part(joined, kernel, err))
			add_entries(joined, other, err);
	} else if (has_call_stack(sample)) {
		chain->exact_from = PD_MIN(chain->exact_from, kernel);
		if (begin_user_part(joined, kernel, err))
			add_calls(joined, sample, mode, err);
	} else if (user == 0 && sample->has & PD_SAMPLE_STACK_USER && sample->stack_dyn_size) {
		chain->end = PD_STACK_NOT_UNWOUND;
	}
}

static bool has_address(const pd_buffer *joined)
{
	for (size_t at = 0; at < joined->count; at += 8) {
		if (pd_load(joined->items + at, 8, false) < PD_CONTEXT_FIRST)
			return true;
	}
	return false;
}

bool pd_join_chain(struct pd_chain_reader *reader, const struct pd_sample *sample,
		   enum pd_mode mode, const struct pd_moment *moment, struct pd_chain *chain,
		   struct pd_job *job)
{
	const struct pd_chain_sources *sources = reader->sources;
	struct pd_error *err = &job->error;
	pd_buffer *joined = &reader->joined;
	struct pd_words own =
		sample->has & PD_SAMPLE_CALLCHAIN ? sample->callchain : (struct pd_words){ 0 };
	*chain = (struct pd_chain){ .exact_from = sources->callers_are_exact ? 0 : SIZE_MAX };
	joined->count = 0;
	if (!add_entries(joined, own, err))
		return false;
	if (pd_is_deferred(own))
		join_deferred(reader, sample, chain, err);
	else if (sample->has & (PD_SAMPLE_BRANCH_STACK | PD_SAMPLE_STACK_USER) ||
		 sources->has_simpleperf_chains)
		join_user_part(reader, sample, own, mode, moment, chain, job);
	if (!has_address(joined)) {
		joined->count = 0;
		if (sample->has & PD_SAMPLE_IP)
			add_entry(joined, sample->ip, err);
	}
	chain->entries = (struct pd_words){ joined->items, joined->count / 8 };
	return !pd_failed(err);
}
