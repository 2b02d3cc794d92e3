#include "profile/observer.h"

#include <stdio.h>

#include "base/object_pool.h"
#include "format/analysis.h"

void pd_observer_destroy(void *object)
{
	struct pd_observer *observer = object;
	if (!observer)
		return;
	free(observer->seen.shares.items);
	free(observer->callers.items);
	free(observer->expanded.items);
	free(observer->page.bytes.items);
	free(observer->threads);
	pd_site_cache_deinit(&observer->cache);
	pd_chain_reader_deinit(&observer->chains);
	pd_map_deinit(&observer->matches);
	free(observer);
}

struct pd_observer *pd_observer_create(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_observer *observer = pd_allocate(1, sizeof(*observer), &job->error);
	if (!observer)
		return NULL;
	observer->capture = capture;
	observer->chains.sources = pd_chain_sources_of(capture, job);
	if (observer->chains.sources && pd_site_cache_init(&observer->cache, capture, job)) {
		size_t slots =
			pd_slots_for_tasks(capture, 4 * observer->cache.tasks->threads.count);
		observer->thread_mask = slots - 1;
		observer->threads =
			pd_allocate_table(slots, sizeof(*observer->threads), &job->error);
	}
	if (observer->threads)
		return observer;
	pd_observer_destroy(observer);
	return NULL;
}

static void *create_pool(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	/* Analyses are destroyed newest first, so build those that observers use before this. */
	struct pd_observer *first = pd_observer_create(capture, job);
	struct pd_object_pool *pool =
		first ? pd_object_pool_create(capture->pool.width, pd_observer_destroy, &job->error)
		      : NULL;
	if (!pool) {
		pd_observer_destroy(first);
		return NULL;
	}
	pd_object_pool_give(pool, first);
	return pool;
}

struct pd_observer *pd_borrow_observer(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create_pool, pd_object_pool_destroy };
	struct pd_object_pool *pool = pd_analyse(capture, &analysis, 0, job);
	struct pd_observer *observer =
		pool ? pd_object_pool_take(pool) ?: pd_observer_create(capture, job) : NULL;
	if (observer)
		observer->home = pool;
	return observer;
}

void pd_return_observer(struct pd_observer *observer)
{
	if (observer)
		pd_object_pool_give(observer->home, observer);
}

static size_t comm_number_of(const struct pd_observer *observer, int32_t tid)
{
	pd_epoch epoch = observer->era.epoch;
	const struct pd_thread *thread =
		pd_thread_in(observer->cache.tasks, observer->seen.mode, tid, epoch);
	return thread ? pd_comm_at(thread, epoch) : PD_NO_NAME;
}

static const struct pd_name *name_thread(const struct pd_site_cache *cache, int32_t tid,
					 size_t comm_number, struct pd_error *err)
{
	if (comm_number != PD_NO_NAME && cache->tasks->comms.list.items[comm_number].size)
		return pd_intern_name(cache->catalog, cache->tasks->comms.list.items[comm_number],
				      err);
	char room[16];
	snprintf(room, sizeof(room), ":%" PRId32, tid);
	return pd_intern_name(cache->catalog, pd_bytes_of(tid ? room : "swapper"), err);
}

bool pd_learn_thread(struct pd_observer *observer, struct pd_known_thread *known,
		     struct pd_error *err)
{
	const struct pd_observation *seen = &observer->seen;
	pd_epoch epoch = observer->era.epoch;
	size_t number = comm_number_of(observer, seen->tid);
	bool same_name = known->comm && known->tid == seen->tid && known->comm_number == number;
	*known = (struct pd_known_thread){
		.pid = seen->pid,
		.tid = seen->tid,
		.epoch = epoch,
		.is_guest = pd_is_guest(seen->mode),
		.comm_number = number,
		.process = pd_process_in(observer->cache.tasks, seen->mode, seen->pid, epoch),
		.comm = same_name ? known->comm
				  : name_thread(&observer->cache, seen->tid, number, err),
	};
	return known->comm;
}

void pd_prefetch_thread(const struct pd_observer *observer, const struct pd_record *record)
{
	enum {
		LINE_SIZE = 64,
		USUAL_SET_SIZE = 4 * LINE_SIZE /* The hints, and a few ways. */
	};
	const struct pd_event *event = pd_event_for(&observer->capture->events, 0, record->number);
	size_t at = event ? event->head_at[PD_HEAD_TID] : 0;
	if (at + 8 > record->bytes.size)
		return;
	uint64_t pid = pd_load(record->bytes.data + at, 4, record->big_endian);
	uint64_t tid = pd_load(record->bytes.data + at + 4, 4, record->big_endian);
	const struct pd_known_thread *thread = &observer->threads[tid & observer->thread_mask];
	const char *spans = (const char *)&observer->cache.sets[pid & observer->cache.set_mask];
	__builtin_prefetch(thread);
	__builtin_prefetch(&thread->comm);
	for (size_t done = 0; done < USUAL_SET_SIZE; done += LINE_SIZE)
		__builtin_prefetch(spans + done);
}

const struct pd_name *pd_observed_process_name(struct pd_observer *observer, struct pd_job *job)
{
	struct pd_known_thread *known = observer->thread;
	if (known->pid == known->tid)
		return known->comm;
	if (!known->process_name)
		known->process_name =
			name_thread(&observer->cache, known->pid,
				    comm_number_of(observer, known->pid), &job->error);
	return known->process_name;
}
