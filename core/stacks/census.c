#include "stacks/census.h"

#include "base/sort.h"
#include "format/analysis.h"
#include "stacks/stack.h"

struct lane {
	_Alignas(64) struct pd_map tables[PD_CENSUS_TABLES];
};

static bool add(struct pd_map *table, uint64_t key, uint64_t samples, struct pd_error *err)
{
	uint64_t *count = pd_map_find(table, key) ?: pd_map_add(table, key, err);
	if (count)
		*count += samples;
	return count;
}

static bool count_stack(void *context, size_t lane, struct pd_stack *stack, struct pd_job *job)
{
	struct pd_map *tables = ((struct lane *)context)[lane].tables;
	struct pd_error *err = &job->error;
	if (!pd_check_chain(stack, job))
		return false;
	add(&tables[PD_COUNT_THREADS], pd_census_key(stack->pid, (uint32_t)stack->tid), 1, err);
	pd_each(share, &stack->shares) {
		uint32_t event = (uint32_t)share->event->index;
		add(&tables[PD_COUNT_PROCESSES], pd_census_key(stack->pid, event), 1, err);
		add(&tables[PD_COUNT_EVENTS], event, 1, err);
		if (stack->unfinished)
			add(&tables[PD_COUNT_UNFINISHED], event, 1, err);
		if (stack->not_unwound)
			add(&tables[PD_COUNT_NOT_UNWOUND], event, 1, err);
	}
	return !pd_failed(err);
}

static bool add_idle_threads(struct pd_capture *capture, struct pd_map *table, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	if (!tasks)
		return false;
	pd_each(thread, &tasks->threads) {
		const struct pd_process *process = (*thread)->process;
		if (process && !add(table, pd_census_key(process->pid, (uint32_t)(*thread)->tid), 0,
				    &job->error))
			return false;
	}
	return true;
}

/** Sums one table of all lanes, and frees them. */
static pd_counts collect(struct lane *lanes, size_t table, struct pd_error *err)
{
	struct pd_map *sum = &lanes[0].tables[table];
	for (size_t lane = 1; lane < PD_MAX_THREADS; lane++) {
		pd_each(entry, &lanes[lane].tables[table].entries)
			add(sum, entry->key, entry->value, err);
		pd_map_deinit(&lanes[lane].tables[table]);
	}
	pd_counts counts = { sum->entries.items, sum->entries.count, sum->entries.capacity };
	free(sum->index.slots);
	pd_sort_pairs(counts.items, counts.count);
	return counts;
}

static void destroy(void *result)
{
	struct pd_census *census = result;
	for (size_t table = 0; table < PD_CENSUS_TABLES; table++)
		free(census->tables[table].items);
	free(census);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_census *census = pd_allocate(1, sizeof(*census), &job->error);
	if (!census)
		return NULL;
	struct lane lanes[PD_MAX_THREADS] = { 0 };
	if (pd_scan_stacks(capture, PD_ALL_EVENTS, count_stack, lanes, job))
		add_idle_threads(capture, &lanes[0].tables[PD_COUNT_THREADS], job);
	for (size_t table = 0; table < PD_CENSUS_TABLES; table++)
		census->tables[table] = collect(lanes, table, &job->error);
	if (!pd_failed(&job->error))
		return census;
	destroy(census);
	return NULL;
}

const struct pd_census *pd_census_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
