#include "profile/sample_counts.h"

#include "base/sort.h"
#include "profile/checkpoint.h"

struct tallies {
	struct pd_map threads;
	struct pd_map processes;
	struct pd_time_range times;
};

struct count_worker {
	_Alignas(64) struct tallies tallies;
};

PD_INLINE bool add(struct pd_map *table, uint64_t key, uint64_t samples, struct pd_error *err)
{
	uint64_t *count = pd_map_find(table, key) ?: pd_map_add(table, key, err);
	if (count)
		*count += samples;
	return count;
}

static void widen(struct pd_time_range *range, struct pd_time_range other)
{
	range->first = PD_MIN(range->first, other.first);
	range->last = PD_MAX(range->last, other.last);
}

static bool count_observation(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct tallies *tallies = &((struct count_worker *)context)[observer->worker].tallies;
	const struct pd_observation *seen = &observer->seen;
	if (seen->moment.time)
		widen(&tallies->times,
		      (struct pd_time_range){ seen->moment.time, seen->moment.time });
	add(&tallies->threads, pd_thread_label(seen->pid, seen->tid), 1, &job->error);
	pd_each(share, &seen->shares)
		add(&tallies->processes, pd_process_group(seen->pid, share->event->index), 1,
		    &job->error);
	return !pd_failed(&job->error);
}

static void add_tallies(struct tallies *sums, const struct tallies *more, struct pd_error *err)
{
	pd_each(entry, &more->threads.entries)
		add(&sums->threads, entry->key, entry->value, err);
	pd_each(entry, &more->processes.entries)
		add(&sums->processes, entry->key, entry->value, err);
	widen(&sums->times, more->times);
}

static void deinit_tallies(void *sums)
{
	struct tallies *tallies = sums;
	pd_map_deinit(&tallies->threads);
	pd_map_deinit(&tallies->processes);
}

static size_t footprint_of_tallies(const void *sums)
{
	const struct tallies *tallies = sums;
	return (tallies->threads.entries.capacity + tallies->processes.entries.capacity) *
	       (sizeof(struct pd_map_entry) + 8);
}

static bool sum_blocks(void *sums, const void *earlier, const struct pd_scan_plan *plan,
		       struct pd_result_key key, struct pd_job *job)
{
	const struct tallies none = { .times = { UINT64_MAX, 0 } };
	struct count_worker workers[PD_MAX_THREADS];
	for (size_t i = 0; i < PD_MAX_THREADS; i++)
		workers[i].tallies = none;
	pd_scan_blocks(plan, count_observation, workers, job);
	*(struct tallies *)sums = none;
	add_tallies(sums, earlier ?: &none, &job->error);
	for (size_t i = 0; i < PD_MAX_THREADS; i++) {
		add_tallies(sums, &workers[i].tallies, &job->error);
		deinit_tallies(&workers[i].tallies);
	}
	return !pd_failed(&job->error);
}

static bool add_idle_threads(struct pd_capture *capture, struct pd_map *table, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	if (!tasks)
		return false;
	pd_each(thread, &tasks->threads) {
		const struct pd_process *process = (*thread)->process;
		if (process &&
		    !add(table, pd_thread_label(process->pid, (*thread)->tid), 0, &job->error))
			return false;
	}
	return true;
}

/** Takes the entries of a table, and frees the rest of it. */
static pd_counts sorted_counts(struct pd_map *table)
{
	pd_counts counts = { table->entries.items, table->entries.count, table->entries.capacity };
	free(table->index.slots);
	pd_sort_pairs(counts.items, counts.count);
	return counts;
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	static const struct pd_sum_kind kind = { sizeof(struct tallies), sum_blocks, deinit_tallies,
						 footprint_of_tallies };
	struct pd_sample_counts *counts = result;
	struct pd_error *err = &job->error;
	struct tallies tallies = { 0 };
	struct pd_map events = { 0 };
	if (pd_sum_up(&tallies, &kind, query, key, false, job) && !query->filter)
		add_idle_threads(query->capture, &tallies.threads, job);
	pd_each(entry, &tallies.threads.entries)
		counts->samples += entry->value;
	pd_each(entry, &tallies.processes.entries)
		add(&events, (uint32_t)entry->key, entry->value, err);
	counts->times = tallies.times;
	counts->threads = sorted_counts(&tallies.threads);
	counts->processes = sorted_counts(&tallies.processes);
	counts->events = sorted_counts(&events);
	return !pd_failed(err);
}

static void deinit(void *result)
{
	struct pd_sample_counts *counts = result;
	free(counts->threads.items);
	free(counts->processes.items);
	free(counts->events.items);
}

static size_t footprint(const void *result)
{
	const struct pd_sample_counts *counts = result;
	return (counts->threads.capacity + counts->processes.capacity + counts->events.capacity) *
	       sizeof(struct pd_map_entry);
}

const struct pd_sample_counts *pd_sample_counts_of(const struct pd_query *query, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_sample_counts), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ 0 }, job);
}

uint64_t pd_count_for(const pd_counts *counts, uint64_t key)
{
	size_t at = pd_first_pair_from(counts->items, counts->count, key);
	return at < counts->count && counts->items[at].key == key ? counts->items[at].value : 0;
}
