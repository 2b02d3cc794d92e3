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
	pd_unwinder_destroy(reader->unwinder);
}

/** One sample's chain, while it is put together in reader->joined. */
struct joining {
	struct pd_chain_reader *reader;
	pd_addresses *entries;
	const struct pd_sample *sample;
	enum pd_mode mode;
	const struct pd_moment *moment;
	struct pd_chain *chain;
	struct pd_job *job;
};

static bool add_entry(struct joining *j, uint64_t entry)
{
	return pd_push(j->entries, entry, &j->job->error);
}

static bool add_entries(struct joining *j, struct pd_words words)
{
	if (!pd_reserve(j->entries, j->entries->count + words.count, &j->job->error))
		return false;
	for (size_t i = 0; i < words.count; i++)
		j->entries->items[j->entries->count++] = pd_word(words, i);
	return true;
}

/** Puts a marker in place of all that follows the first entries. */
static bool begin_user_part(struct joining *j, size_t kept)
{
	j->entries->count = kept;
	return add_entry(j, PD_CONTEXT_USER);
}

static size_t count_addresses(const pd_addresses *entries)
{
	size_t count = 0;
	pd_each(entry, entries)
		count += *entry < PD_CONTEXT_FIRST;
	return count;
}

/** How many entries come before the user part. */
static size_t kernel_length(const struct joining *j)
{
	for (size_t i = 0; i < j->entries->count; i++) {
		uint64_t entry = j->entries->items[i];
		bool unmarked = i == 0 && entry < PD_CONTEXT_FIRST && j->mode == PD_MODE_USER;
		if (entry == PD_CONTEXT_USER || unmarked)
			return i;
	}
	return j->entries->count;
}

static void join_deferred(struct joining *j)
{
	size_t count = j->entries->count;
	struct pd_words user =
		pd_deferred_chain(j->reader->sources->outside, &j->sample->who,
				  j->entries->items[count - 1], &j->reader->loaded, &j->job->error);
	if (!user.data)
		j->chain->end = PD_STACK_NEVER_CAME;
	if (begin_user_part(j, count - 2) && user.data)
		add_entries(j, user);
}

static bool has_call_stack(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_BRANCH_STACK && sample->branches.count &&
	       sample->who.event->attr.branch_sample_type & PD_BRANCH_CALL_STACK;
}

/** The newest call's target is the function that runs; each call's source is a caller. */
static void join_call_stack(struct joining *j, size_t kernel)
{
	const struct pd_sample *sample = j->sample;
	struct pd_words branches = sample->branches.entries;
	bool at_ip = j->mode == PD_MODE_USER && sample->has & PD_SAMPLE_IP;
	j->chain->exact_from = PD_MIN(j->chain->exact_from, kernel);
	begin_user_part(j, kernel);
	add_entry(j, at_ip ? sample->ip : pd_word(branches, 1));
	for (size_t i = 0; i < sample->branches.count; i++)
		add_entry(j, pd_word(branches, 3 * i));
}

static struct pd_unwinder *unwinder_of(struct joining *j)
{
	struct pd_chain_reader *reader = j->reader;
	if (!reader->unwinder)
		reader->unwinder = pd_unwinder_create(reader->sources->capture, j->job);
	return reader->unwinder;
}

static void join_dump(struct joining *j, size_t kernel)
{
	const struct pd_sample *sample = j->sample;
	pd_addresses *entries = j->entries;
	if (!unwinder_of(j) || !begin_user_part(j, kernel) ||
	    !pd_unwind_dump(j->reader->unwinder, sample, j->moment->process, j->moment->epoch,
			    entries, &j->chain->end, j->job))
		return;
	if (entries->count == kernel + 1)
		entries->count = kernel;
	if (!j->reader->sources->callers_are_exact)
		return;
	/* These must be like the capture's other callers. */
	for (size_t i = kernel + 2; i < entries->count; i++) {
		if (entries->items[i] != PD_CONTEXT_USER &&
		    entries->items[i - 1] != PD_CONTEXT_USER)
			entries->items[i]--;
	}
}

static void insert_leaf_caller(struct joining *j, size_t ip_at)
{
	pd_addresses *entries = j->entries;
	uint64_t caller;
	if (!unwinder_of(j) ||
	    !pd_find_leaf_caller(j->reader->unwinder, j->sample, j->moment->process,
				 j->moment->epoch, entries->items[ip_at], &caller, j->job) ||
	    !caller || !add_entry(j, 0))
		return;
	uint64_t *place = &entries->items[ip_at + 1];
	memmove(place + 1, place, (entries->count - ip_at - 2) * sizeof(*place));
	*place = caller;
}

static void join_user_part(struct joining *j)
{
	const struct pd_sample *sample = j->sample;
	const struct pd_chain_sources *sources = j->reader->sources;
	size_t kernel = kernel_length(j);
	size_t user = kernel < j->entries->count ? j->entries->count - kernel - 1 : 0;
	struct pd_words other = pd_simpleperf_chain(sources->outside, &sample->who,
						    &j->reader->loaded, &j->job->error);
	/* In a guest's sample, they are the registers of the hypervisor's process. */
	bool has_registers = pd_has_user_registers(sample) && !pd_is_guest(j->mode);
	if (count_addresses(j->entries) == pd_kernel_depth_limit(sample))
		j->chain->end = PD_STACK_TOO_DEEP;
	if (other.count > user) {
		if (begin_user_part(j, kernel))
			add_entries(j, other);
	} else if (has_call_stack(sample)) {
		j->chain->end = PD_STACK_WHOLE;
		join_call_stack(j, kernel);
	} else if (user && j->entries->items[j->entries->count - 1] == PD_CONTEXT_USER) {
		/* The kernel never writes this marker twice, so our exports use that. */
		j->chain->end = PD_STACK_MARKED;
		j->entries->count--;
	} else if (has_registers && !user && pd_has_stack_dump(sample)) {
		join_dump(j, kernel);
	} else if (has_registers && user && !sources->callers_are_exact) {
		insert_leaf_caller(j, kernel + 1);
	}
}

/** With --user-callchains, the time of a sample in the kernel would go to its user caller. */
static void insert_kernel_ip(struct joining *j)
{
	pd_addresses *entries = j->entries;
	if (j->mode != PD_MODE_KERNEL || !(j->sample->has & PD_SAMPLE_IP) ||
	    entries->items[0] != PD_CONTEXT_USER ||
	    !pd_reserve(entries, entries->count + 2, &j->job->error))
		return;
	memmove(entries->items + 2, entries->items, entries->count * sizeof(*entries->items));
	entries->items[0] = PD_CONTEXT_KERNEL;
	entries->items[1] = j->sample->ip;
	entries->count += 2;
}

bool pd_join_chain(struct pd_chain_reader *reader, const struct pd_sample *sample,
		   enum pd_mode mode, const struct pd_moment *moment, struct pd_chain *chain,
		   struct pd_job *job)
{
	pd_addresses *entries = &reader->joined;
	struct joining joining = { reader, entries, sample, mode, moment, chain, job };
	struct pd_words own =
		sample->has & PD_SAMPLE_CALLCHAIN ? sample->callchain : (struct pd_words){ 0 };
	*chain = (struct pd_chain){ .exact_from =
					    reader->sources->callers_are_exact ? 0 : SIZE_MAX };
	entries->count = 0;
	if (!add_entries(&joining, own))
		return false;
	if (pd_is_deferred(own))
		join_deferred(&joining);
	else if (own.count || sample->has & (PD_SAMPLE_BRANCH_STACK | PD_SAMPLE_STACK_USER) ||
		 reader->sources->has_simpleperf_chains)
		join_user_part(&joining);
	if (count_addresses(entries)) {
		insert_kernel_ip(&joining);
	} else {
		entries->count = 0;
		if (sample->has & PD_SAMPLE_IP)
			add_entry(&joining, sample->ip);
	}
	pd_each(entry, entries)
		*entry = htole64(*entry);
	chain->entries = (struct pd_words){ (const uint8_t *)entries->items, entries->count };
	return !pd_failed(&job->error);
}
