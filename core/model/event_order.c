/* Deals the time order's samples out to their events. */
#include "base/cleanup.h"
#include "format/analysis.h"
#include "model/order_keys.h"

enum {
	MEMORY_LIMIT = 16 << 20,
	BYTES_PER_BATCH = 64 << 10,
	KEYS_PER_BATCH = 256,
};

/** An event's batch that is not full yet. */
struct pending {
	pd_sort_keys keys;
	size_t bytes;
};

static bool end_batch(struct pd_event_order *order, size_t event, struct pending *pending,
		      struct pd_error *err)
{
	if (pending->keys.count == 0)
		return true;
	struct pd_event_batch batch = {
		pending->keys.items[0].at.time,
		{ order->keys.source.size, pending->keys.count * sizeof(struct pd_sort_key) },
	};
	pending->keys.count = 0;
	pending->bytes = 0;
	return pd_spool_append(&order->keys, pending->keys.items, batch.keys.size, err) &&
	       pd_push(&order->batches[event], batch, err);
}

static bool deal(struct pd_event_order *order, const pd_sort_keys *keys, struct pending *by_event,
		 struct pd_error *err)
{
	pd_each(key, keys) {
		if (key->event >= order->event_count)
			continue;
		struct pending *pending = &by_event[key->event];
		pending->bytes += key->size ?: PD_BLOCK_SIZE;
		if (!pd_push(&pending->keys, *key, err))
			return false;
		bool is_full =
			pending->bytes >= BYTES_PER_BATCH || pending->keys.count == KEYS_PER_BATCH;
		if (is_full && !end_batch(order, key->event, pending, err))
			return false;
	}
	return true;
}

static void destroy(void *result)
{
	struct pd_event_order *order = result;
	for (size_t i = 0; order->batches && i < order->event_count; i++)
		free(order->batches[i].items);
	free(order->batches);
	pd_spool_deinit(&order->keys);
	free(order);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_order *all = pd_order_of(capture, job);
	struct pd_event_order *order = all ? pd_allocate(1, sizeof(*order), err) : NULL;
	if (!order)
		return NULL;
	size_t count = capture->events.count;
	*order = (struct pd_event_order){ { MEMORY_LIMIT },
					  pd_allocate(count, sizeof(*order->batches), err),
					  count };
	struct pending *pending PD_AUTO_FREE = pd_allocate(count, sizeof(*pending), err);
	pd_sort_keys keys PD_AUTO_FREE = { 0 };
	struct pd_selection samples = { true, PD_ANY_EVENT };
	bool ok = order->batches && pending;
	for (size_t batch = 0; ok && batch < all->batch_starts.count; batch++)
		ok = pd_keep_going(job) && pd_gather_keys(all, batch, samples, &keys, err) &&
		     deal(order, &keys, pending, err);
	for (size_t event = 0; pending && event < count; event++) {
		ok = ok && end_batch(order, event, &pending[event], err);
		free(pending[event].keys.items);
	}
	if (ok)
		return order;
	destroy(order);
	return NULL;
}

const struct pd_event_order *pd_event_order_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
