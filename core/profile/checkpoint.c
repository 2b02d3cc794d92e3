#include "profile/checkpoint.h"

#include "format/analysis.h"
#include "profile/counter_rises.h"
#include "symbols/versions.h"

enum {
	BUDGET = 64 << 20,
	MOST_CHECKPOINTS = 32,
	/*
	 * perf empties one CPU's buffer after another, so a mapping can be written later than
	 * samples in it. A checkpoint stays this many nanoseconds behind, or it would rarely hold.
	 */
	LAG = 1000 * 1000 * 1000,
};

/** The sums of the first blocks, and what they depend on apart from those blocks. */
struct checkpoint {
	uint64_t key;
	const struct pd_sum_kind *kind;
	size_t blocks;
	size_t all_blocks;   /* Of the capture that made it, whose files `symbols` lists. */
	uint64_t first_time; /* Of the capture, from which filters and labels count. */
	uint64_t last_time;  /* Of the blocks. */
	pd_epoch epoch;	     /* At their end. A record that is added before that moves it. */
	struct pd_symbol_versions symbols;
	size_t footprint;
	struct checkpoint *next;
	max_align_t sums[];
};

struct checkpoints {
	pthread_mutex_t mutex;
	struct checkpoint *list; /* The newest first. Whoever uses one takes it out. */
};

static void destroy_list(struct checkpoint *checkpoint)
{
	for (struct checkpoint *next; checkpoint; checkpoint = next) {
		next = checkpoint->next;
		checkpoint->kind->deinit(checkpoint->sums);
		pd_symbol_versions_deinit(&checkpoint->symbols);
		free(checkpoint);
	}
}

static void *create(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct checkpoints *all = pd_allocate(1, sizeof(*all), &job->error);
	if (all)
		pthread_mutex_init(&all->mutex, NULL);
	return all;
}

static void destroy(void *result)
{
	struct checkpoints *all = result;
	destroy_list(all->list);
	free(all);
}

/** An older capture, which a file still has open, must leave a later one's checkpoint alone. */
static struct checkpoint *take(struct checkpoints *all, uint64_t key, size_t all_blocks)
{
	pthread_mutex_lock(&all->mutex);
	struct checkpoint **link = &all->list;
	while (*link && ((*link)->key != key || (*link)->all_blocks > all_blocks))
		link = &(*link)->next;
	struct checkpoint *taken = *link;
	if (taken) {
		*link = taken->next;
		taken->next = NULL;
	}
	pthread_mutex_unlock(&all->mutex);
	return taken;
}

static void keep(struct checkpoints *all, struct checkpoint *newest)
{
	pthread_mutex_lock(&all->mutex);
	newest->next = all->list;
	all->list = newest;
	struct checkpoint *last = newest;
	size_t bytes = newest->footprint;
	for (size_t count = 1; last->next && count < MOST_CHECKPOINTS; count++, last = last->next) {
		bytes += last->next->footprint;
		if (bytes > BUDGET)
			break;
	}
	struct checkpoint *evicted = last->next;
	last->next = NULL;
	pthread_mutex_unlock(&all->mutex);
	destroy_list(evicted);
}

static uint64_t key_of(const struct checkpoints *all, const struct pd_sum_kind *kind,
		       const struct pd_query *query, struct pd_result_key key)
{
	uint64_t words[] = { (uintptr_t)kind, key.number, (uintptr_t)key.subject };
	uint64_t hash =
		pd_hash((struct pd_bytes){ (const uint8_t *)words, sizeof(words) }, (uintptr_t)all);
	for (; query->wider; query = query->wider)
		hash = pd_hash(pd_bytes_of(query->filter_text), hash);
	return hash;
}

/** Whether a later record can change an observation only by changing its tasks. */
static bool can_resume(const struct pd_query *query)
{
	struct pd_capture *capture = query->capture;
	return query->source == &pd_sample_source && !pd_capture_has_counters(capture) &&
	       !(pd_index_types_seen(&capture->index) & PD_CHAIN_TYPES);
}

static pd_epoch epoch_after(const struct checkpoint *checkpoint, const struct pd_capture *capture,
			    const struct pd_tasks *tasks)
{
	const struct pd_block *last = &capture->index.blocks.items[checkpoint->blocks - 1];
	return pd_epoch_of(tasks, checkpoint->last_time, last->first_record + last->records - 1);
}

/** One call of pd_sum_up(). */
struct summing {
	const struct pd_sum_kind *kind;
	struct pd_result_key key;
	struct pd_scan_plan plan;
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries; /* NULL if no symbol is needed. */
};

/** False on failure too. */
static bool still_holds(const struct checkpoint *checkpoint, const struct summing *summing,
			struct pd_job *job)
{
	const struct pd_capture *capture = summing->plan.query->capture;
	return checkpoint->first_time == capture->index.totals.first_time &&
	       checkpoint->epoch == epoch_after(checkpoint, capture, summing->tasks) &&
	       (!summing->binaries ||
		pd_symbols_are_unchanged(summing->binaries, &checkpoint->symbols, job));
}

static bool sum_from(void *sums, const struct checkpoint *earlier, size_t end_block,
		     const struct summing *summing, struct pd_job *job)
{
	struct pd_scan_plan plan = summing->plan;
	plan.first_block = earlier ? earlier->blocks : 0;
	plan.end_block = end_block;
	return summing->kind->sum(sums, earlier ? earlier->sums : NULL, &plan, summing->key, job);
}

/** Returns a later checkpoint in place of `earlier`, which may be NULL; or else that one. */
static struct checkpoint *advance(struct checkpoint *earlier, uint64_t key,
				  const struct summing *summing, struct pd_job *job)
{
	const struct pd_capture *capture = summing->plan.query->capture;
	const struct pd_index *index = &capture->index;
	struct checkpoint head = {
		.key = key,
		.kind = summing->kind,
		.blocks = earlier ? earlier->blocks : 0,
		.all_blocks = index->blocks.count,
		.first_time = index->totals.first_time,
		.last_time = earlier ? earlier->last_time : 0,
	};
	size_t first = head.blocks;
	uint64_t limit = index->totals.last_time - PD_MIN(index->totals.last_time, LAG);
	for (; head.blocks < index->blocks.count &&
	       index->blocks.items[head.blocks].last_time <= limit;
	     head.blocks++)
		head.last_time = PD_MAX(head.last_time, index->blocks.items[head.blocks].last_time);
	struct checkpoint *later =
		head.blocks > first ? pd_allocate(1, sizeof(head) + head.kind->size, &job->error)
				    : NULL;
	if (!later)
		return earlier;
	*later = head;
	later->epoch = epoch_after(later, capture, summing->tasks);
	bool ok = sum_from(later->sums, earlier, later->blocks, summing, job) &&
		  (!summing->binaries ||
		   pd_list_symbol_versions(summing->binaries, &later->symbols, &job->error));
	later->footprint = later->kind->footprint(later->sums);
	destroy_list(ok ? earlier : later);
	return ok ? later : earlier;
}

static bool resume(void *sums, struct summing *summing, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create, destroy, .is_shared = true };
	const struct pd_query *query = summing->plan.query;
	struct pd_capture *capture = query->capture;
	struct checkpoints *all = pd_analyse(capture, &analysis, 0, job);
	summing->tasks = all ? pd_tasks_of(capture, job) : NULL;
	if (summing->tasks && (summing->plan.needs_symbols || query->needs_symbols))
		summing->binaries = pd_binaries_of(capture, job);
	if (!summing->tasks || pd_failed(&job->error))
		return false;
	uint64_t key = key_of(all, summing->kind, query, summing->key);
	struct checkpoint *checkpoint = take(all, key, capture->index.blocks.count);
	if (checkpoint && !still_holds(checkpoint, summing, job) && !pd_failed(&job->error)) {
		destroy_list(checkpoint);
		checkpoint = NULL;
	}
	if (!pd_failed(&job->error))
		checkpoint = advance(checkpoint, key, summing, job);
	bool ok = !pd_failed(&job->error) && sum_from(sums, checkpoint, SIZE_MAX, summing, job);
	if (checkpoint)
		keep(all, checkpoint);
	return ok;
}

bool pd_sum_up(void *sums, const struct pd_sum_kind *kind, const struct pd_query *query,
	       struct pd_result_key key, bool needs_symbols, struct pd_job *job)
{
	struct pd_capture *capture = query->capture;
	struct summing summing = { kind, key, { query, needs_symbols } };
	if (capture->recording && !pd_index_finish(capture, job))
		return false;
	return capture->recording && can_resume(query)
		       ? resume(sums, &summing, job)
		       : sum_from(sums, NULL, SIZE_MAX, &summing, job);
}
