/* These sums need no sorted stacks, so they take a scan of their own, in memory for functions only.
 */
#include "profile/functions.h"

#include "base/search.h"
#include "profile/checkpoint.h"

struct sums {
	uint64_t self;
	uint64_t total;
	uint64_t samples;
};

/** By key_of(). */
typedef PD_MAP(struct sums) sums_by_key;

/** A function's sums for the event that it was last seen in, on its way to the map. */
struct recent {
	struct sums sums;
	uint64_t stack; /* The serial number of the last stack that it was in, above its event. */
};

struct function_worker {
	_Alignas(64) sums_by_key sums;
	PD_VECTOR(struct recent) by_function;
	uint64_t stacks;
};

enum {
	EVENT_BITS = 16
};

_Static_assert(PD_MAX_EVENTS <= 1 << EVENT_BITS, "an event fits below a serial number");

static uint64_t key_of(uint64_t event, size_t function)
{
	return event << 32 | function;
}

PD_INLINE bool add(sums_by_key *map, uint64_t key, struct sums more, struct pd_error *err)
{
	struct sums *sums = pd_map_find(map, key) ?: pd_map_add(map, key, err);
	if (!sums)
		return false;
	pd_add_weight(&sums->self, more.self);
	pd_add_weight(&sums->total, more.total);
	sums->samples += more.samples;
	return true;
}

static bool flush_recent(struct function_worker *worker, size_t function, struct pd_error *err)
{
	struct recent recent = worker->by_function.items[function];
	worker->by_function.items[function].sums = (struct sums){ 0 };
	return !recent.stack ||
	       add(&worker->sums, key_of(recent.stack % PD_BIT(EVENT_BITS), function), recent.sums,
		   err);
}

static bool count_stack(struct function_worker *worker, const struct pd_frame *frames, size_t depth,
			struct pd_share share, struct pd_error *err)
{
	uint64_t stack = ++worker->stacks << EVENT_BITS | share.event->index;
	for (size_t i = 0; i < depth; i++) {
		size_t function = frames[i].key >> 1;
		while (__builtin_expect(function >= worker->by_function.count, 0)) {
			if (!pd_push(&worker->by_function, (struct recent){ 0 }, err))
				return false;
		}
		struct recent *recent = &worker->by_function.items[function];
		if ((recent->stack ^ stack) % PD_BIT(EVENT_BITS) &&
		    !flush_recent(worker, function, err))
			return false;
		pd_add_weight(&recent->sums.total, recent->stack == stack ? 0 : share.weight);
		recent->stack = stack;
	}
	struct sums *innermost = &worker->by_function.items[frames[0].key >> 1].sums;
	pd_add_weight(&innermost->self, share.weight);
	innermost->samples++;
	return true;
}

static bool count_observation(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct function_worker *worker = (struct function_worker *)context + observer->worker;
	if (!pd_find_frames(observer, job))
		return false;
	/* A sample with neither a call chain nor an ip is in no known function. */
	struct pd_frame unknown = { observer->cache.catalog->unknown->number << 1 };
	size_t depth = observer->frames.count;
	pd_each(share, &observer->seen.shares) {
		if (!count_stack(worker, depth ? observer->frames.items : &unknown, depth ?: 1,
				 *share, &job->error))
			return false;
	}
	return true;
}

static int compare_keys(const void *left, const void *right)
{
	return PD_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool add_all(sums_by_key *sums, const sums_by_key *more, struct pd_error *err)
{
	pd_each(entry, &more->entries) {
		if (!add(sums, entry->key, entry->value, err))
			return false;
	}
	return true;
}

static bool sum_blocks(void *sums, const void *earlier, const struct pd_scan_plan *plan,
		       struct pd_result_key key, struct pd_job *job)
{
	struct function_worker workers[PD_MAX_THREADS] = { 0 };
	bool ok = (!earlier || add_all(sums, earlier, &job->error)) &&
		  pd_scan_blocks(plan, count_observation, workers, job);
	for (struct function_worker *worker = workers; worker < workers + PD_MAX_THREADS;
	     worker++) {
		for (size_t function = 0; function < worker->by_function.count; function++)
			ok = ok && flush_recent(worker, function, &job->error);
		ok = ok && add_all(sums, &worker->sums, &job->error);
		pd_map_deinit(&worker->sums);
		free(worker->by_function.items);
	}
	return ok;
}

static void deinit_sums(void *result)
{
	pd_map_deinit((sums_by_key *)result);
}

static size_t footprint_of_sums(const void *result)
{
	const sums_by_key *all = result;
	return all->entries.capacity * (PD_MAP_ENTRY_SIZE(all) + 8);
}

/** The result's entries are sorted by key, so it finds nothing. */
static bool sum_all_events(void *result, const struct pd_query *query, struct pd_result_key key,
			   struct pd_job *job)
{
	static const struct pd_sum_kind kind = { sizeof(sums_by_key), sum_blocks, deinit_sums,
						 footprint_of_sums };
	sums_by_key *all = result;
	if (!pd_sum_up(all, &kind, query, key, true, job))
		return false;
	pd_sort(&all->entries, compare_keys);
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct pd_function_weight *a = left;
	const struct pd_function_weight *b = right;
	return PD_ORDER(b->self, a->self) ?: PD_ORDER(b->total, a->total) ?:
		       pd_compare_functions(a->function, b->function);
}

static bool list_event(void *result, const struct pd_query *query, struct pd_result_key event,
		       struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(sums_by_key), sum_all_events,
						    deinit_sums, footprint_of_sums };
	struct pd_functions *functions = result;
	const sums_by_key *all PD_AUTO_RELEASE =
		pd_result_of(query, &kind, (struct pd_result_key){ 0 }, job);
	const struct pd_catalog *catalog = all ? pd_catalog_of(query->capture, job) : NULL;
	if (!catalog)
		return false;
	size_t at = pd_partition_point(i, all->entries.count,
				       all->entries.items[i].key >> 32 < event.number);
	for (; at < all->entries.count && all->entries.items[at].key >> 32 == event.number; at++) {
		struct sums sums = all->entries.items[at].value;
		struct pd_function_weight row = {
			pd_function_at(catalog, (uint32_t)all->entries.items[at].key), sums.self,
			sums.total, sums.samples
		};
		if (!pd_push(&functions->list, row, &job->error))
			return false;
		pd_add_weight(&functions->totals.weight, sums.self);
		functions->totals.samples += sums.samples;
	}
	pd_sort(&functions->list, compare_rows);
	return true;
}

static size_t footprint_of_list(const void *result)
{
	const struct pd_functions *functions = result;
	return functions->list.capacity * sizeof(*functions->list.items);
}

const struct pd_functions *pd_functions_of(const struct pd_query *query, size_t event,
					   struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_functions), list_event,
						    pd_free_first_member, footprint_of_list };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
