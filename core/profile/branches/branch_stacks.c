#include "profile/branches/branch_stacks.h"

#include "profile/scan.h"

enum {
	BRANCH_ANY = 1 << 3, /* In branch_sample_type: no kind of taken branch is left out. */
	SPECULATION_WRONG_PATH = 1,
	/* AutoFDO's own bounds: a longer range means that entries are missing, or repeated. */
	MAX_RANGE = 1 << 20,
	MAX_LOOP = 4096,
};

struct branch_counter {
	const struct pd_event *event;
	struct pd_edge_counter *counters[PD_MAX_THREADS];
};

struct branch_end {
	struct pd_code_address at;
	bool in_user_code;
};

/** One stack has both the kernel's addresses and the process's, and need not say which is which. */
PD_INLINE struct branch_end locate(struct pd_observer *observer, uint64_t address,
				   struct pd_job *job)
{
	const struct pd_observation *seen = &observer->seen;
	bool in_guest = seen->mode == PD_MODE_GUEST_KERNEL || seen->mode == PD_MODE_GUEST_USER;
	const enum pd_mode modes[] = { in_guest ? PD_MODE_GUEST_USER : PD_MODE_USER,
				       in_guest ? PD_MODE_GUEST_KERNEL : PD_MODE_KERNEL };
	bool is_high = address >> 63;
	for (size_t i = is_high; i < PD_COUNT(modes); i++) {
		struct pd_address_space space = pd_observed_space(observer, modes[i]);
		const struct pd_span *span =
			pd_span_at(&observer->cache, space, address, seen->moment.epoch, job);
		if (span && span->region)
			return (struct branch_end){ { span->region, address }, i == 0 };
	}
	/* The kernel hides its own addresses from other users as 0 or -1. */
	return (struct branch_end){ { NULL, address }, address && !is_high };
}

/** Whether the code between two taken branches can have run straight through. */
static bool is_range(struct pd_code_address first, struct pd_code_address last)
{
	return first.region && first.region == last.region &&
	       last.address - first.address <= MAX_RANGE;
}

/** Some Intel processors record the newest branch twice. A short loop may truly do so. */
static bool repeats_newest(struct pd_words entries)
{
	return pd_word(entries, 0) == pd_word(entries, 3) &&
	       pd_word(entries, 1) == pd_word(entries, 4) &&
	       pd_word(entries, 0) - pd_word(entries, 1) > MAX_LOOP;
}

/** The entries are newest first, so a range leads from a target to the previous entry's source. */
static bool count_entries(struct pd_edge_counter *counter, struct pd_observer *observer,
			  bool has_ranges, struct pd_job *job)
{
	const struct pd_moment *moment = &observer->seen.moment;
	const struct pd_branches *stack = &observer->seen.sample.branches;
	struct pd_words entries = stack->entries;
	struct pd_code_address later = { 0 };
	for (size_t i = 0; i < stack->count; i++) {
		uint64_t source = pd_word(entries, 3 * i);
		uint64_t target = pd_word(entries, 3 * i + 1);
		uint64_t flags = pd_word(entries, 3 * i + 2);
		if (pd_bit_field(flags, 24, 2, entries.big_endian) == SPECULATION_WRONG_PATH)
			continue;
		struct branch_end from = locate(observer, source, job);
		struct branch_end to = locate(observer, target, job);
		struct pd_edge edge = {
			.kind = PD_EDGE_BRANCH,
			.is_trap = from.in_user_code != to.in_user_code,
			.count = 1,
			.mispredicted = pd_bit_field(flags, 0, 1, entries.big_endian),
		};
		/* An entry of zeros is one that the processor had not filled yet. */
		if ((source || target) &&
		    !pd_count_edge(counter, &edge, from.at, to.at, moment, job))
			return false;
		struct pd_edge range = { .kind = PD_EDGE_RANGE, .count = 1 };
		if (has_ranges && is_range(to.at, later) && !(i == 1 && repeats_newest(entries)) &&
		    !pd_count_edge(counter, &range, to.at, later, moment, job))
			return false;
		later = from.at;
	}
	return !pd_failed(&job->error);
}

/** A group's member has no samples of its own, but counts in its leader's. */
static bool counts_for(const struct pd_observation *seen, const struct pd_event *event)
{
	pd_each(share, &seen->shares) {
		if (share->event == event)
			return true;
	}
	return false;
}

static bool count_sample(void *context, struct pd_observer *observer, struct pd_job *job)
{
	const struct branch_counter *builder = context;
	struct pd_edge_counter *counter = builder->counters[observer->worker];
	const struct pd_sample *sample = &observer->seen.sample;
	if (!(sample->has & PD_SAMPLE_BRANCH_STACK) || !counts_for(&observer->seen, builder->event))
		return true;
	if (sample->has & PD_SAMPLE_IP) {
		struct pd_edge edge = { .kind = PD_EDGE_SAMPLE, .count = 1 };
		struct pd_code_address ip = locate(observer, sample->ip, job).at;
		if (!pd_count_edge(counter, &edge, ip, ip, &observer->seen.moment, job))
			return false;
	}
	return count_entries(counter, observer,
			     sample->who.event->attr.branch_sample_type & BRANCH_ANY, job);
}

static int compare_by_count(const void *left, const void *right)
{
	const struct pd_edge *a = *(const struct pd_edge *const *)left;
	const struct pd_edge *b = *(const struct pd_edge *const *)right;
	return PD_ORDER(b->count, a->count) ?: PD_ORDER(a, b);
}

static bool rank_branches(struct pd_branch_counts *counts, struct pd_error *err)
{
	pd_each(edge, &counts->edges.table.edges) {
		if (edge->kind == PD_EDGE_BRANCH && !pd_push(&counts->branches, edge, err))
			return false;
	}
	pd_sort(&counts->branches, compare_by_count);
	return true;
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	size_t event = key.number;
	struct pd_branch_counts *counts = result;
	struct pd_capture *capture = query->capture;
	struct pd_error *err = &job->error;
	pthread_mutex_init(&counts->edges.mutex, NULL);
	struct pd_binaries *binaries = pd_binaries_of(capture, job);
	struct branch_counter builder = { capture->events.list[event] };
	bool ok = binaries;
	for (size_t i = 0; ok && i < capture->pool.width; i++) {
		builder.counters[i] = pd_edge_counter_create(&counts->edges, binaries, err);
		ok = builder.counters[i];
	}
	ok = ok && pd_scan(query, true, count_sample, &builder, job);
	for (size_t i = 0; i < capture->pool.width; i++) {
		ok = ok && pd_edge_counter_flush(builder.counters[i], err);
		pd_edge_counter_destroy(builder.counters[i]);
	}
	return ok && pd_edge_profile_finish(&counts->edges, err) && rank_branches(counts, err);
}

static void deinit(void *result)
{
	struct pd_branch_counts *counts = result;
	pd_edge_profile_deinit(&counts->edges);
	free(counts->branches.items);
}

static size_t footprint(const void *result)
{
	const struct pd_branch_counts *counts = result;
	return counts->edges.table.edges.capacity * sizeof(struct pd_edge);
}

const struct pd_branch_counts *pd_branch_counts_of(const struct pd_query *query, size_t event,
						   struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_branch_counts), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
