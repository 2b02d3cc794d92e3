#include "stacks/depot.h"

#include "format/analysis.h"

static void destroy_walker(struct pd_stack_walker *walker)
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
	struct pd_depot *depot = result;
	while (depot->idle) {
		struct pd_stack_walker *walker = depot->idle;
		depot->idle = walker->next_idle;
		destroy_walker(walker);
	}
	free(depot);
}

static void *build_depot(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_readings *readings = pd_readings_of(capture, job);
	const struct pd_chains *chains = readings ? pd_chains_of(capture, job) : NULL;
	struct pd_depot *depot = chains ? pd_allocate(1, sizeof(*depot), &job->error) : NULL;
	if (depot)
		*depot = (struct pd_depot){ capture, chains, readings,
					    pd_has_simpleperf_chains(chains),
					    PTHREAD_MUTEX_INITIALIZER };
	return depot;
}

static struct pd_stack_walker *create_walker(struct pd_depot *depot, struct pd_job *job)
{
	struct pd_stack_walker *walker = pd_allocate(1, sizeof(*walker), &job->error);
	if (!walker)
		return NULL;
	walker->depot = depot;
	walker->salt = pd_salt_from(walker);
	pd_row_key_init(&walker->row_key);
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
	struct pd_depot *depot = pd_analyse(capture, &analysis, 0, job);
	if (!depot)
		return NULL;
	pthread_mutex_lock(&depot->mutex);
	struct pd_stack_walker *walker = depot->idle;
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
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	struct pd_depot *depot = walker->depot;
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
