#include "profile/sample_counts.h"

#include "base/sort.h"
#include "profile/scan.h"

struct count_worker {
	_Alignas(64) struct pd_map threads;
	struct pd_map processes;
	struct pd_time_range times;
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
	struct count_worker *worker = (struct count_worker *)context + observer->worker;
	const struct pd_observation *seen = &observer->seen;
	if (seen->moment.time)
		widen(&worker->times,
		      (struct pd_time_range){ seen->moment.time, seen->moment.time });
	add(&worker->threads, pd_thread_label(seen->pid, seen->tid), 1, &job->error);
	pd_each(share, &seen->shares)
		add(&worker->processes, pd_process_group(seen->pid, share->event->index), 1,
		    &job->error);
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
	struct pd_sample_counts *counts = result;
	struct pd_error *err = &job->error;
	struct count_worker workers[PD_MAX_THREADS];
	struct pd_map threads = { 0 };
	struct pd_map processes = { 0 };
	struct pd_map events = { 0 };
	counts->times = (struct pd_time_range){ UINT64_MAX, 0 };
	for (size_t i = 0; i < PD_MAX_THREADS; i++)
		workers[i] = (struct count_worker){ .times = counts->times };
	if (pd_scan(query, false, count_observation, workers, job) && !query->filter)
		add_idle_threads(query->capture, &threads, job);
	for (struct count_worker *worker = workers; worker < workers + PD_MAX_THREADS; worker++) {
		pd_each(entry, &worker->threads.entries) {
			add(&threads, entry->key, entry->value, err);
			counts->samples += entry->value;
		}
		pd_each(entry, &worker->processes.entries) {
			add(&processes, entry->key, entry->value, err);
			add(&events, (uint32_t)entry->key, entry->value, err);
		}
		widen(&counts->times, worker->times);
		pd_map_deinit(&worker->threads);
		pd_map_deinit(&worker->processes);
	}
	counts->threads = sorted_counts(&threads);
	counts->processes = sorted_counts(&processes);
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
