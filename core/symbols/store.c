#include "symbols/store.h"

#include "base/cleanup.h"
#include "format/analysis.h"

static void destroy(void *result)
{
	struct pd_symbol_store *store = result;
	free(store->binaries.items);
	pd_names_deinit(&store->keys);
	pd_arena_deinit(&store->arena);
	pd_images_deinit(&store->images);
	pd_places_deinit(&store->places);
	pthread_mutex_destroy(&store->mutex);
	free(store);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_symbol_store *store = pd_allocate(1, sizeof(*store), &job->error);
	if (!store)
		return NULL;
	pthread_mutex_init(&store->mutex, NULL);
	pd_images_init(&store->images);
	if (pd_places_init(&store->places, &capture->options, &job->error))
		return store;
	destroy(store);
	return NULL;
}

struct pd_symbol_store *pd_symbol_store_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy, .is_shared = true };
	return pd_analyse(capture, &analysis, 0, job);
}

bool pd_symbol_store_is_mostly_stale(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_symbol_store *store = pd_symbol_store_of(capture, job);
	return store &&
	       pd_images_are_mostly_gone(&store->images, &store->places.opener, &job->error);
}

static const struct pd_binary *copy_binary(struct pd_arena *arena, const struct pd_binary *model,
					   struct pd_error *err)
{
	struct pd_binary *copy = pd_arena_allocate(arena, sizeof(*copy), err);
	if (!copy)
		return NULL;
	*copy = *model;
	struct pd_bytes *texts[] = { &copy->name, &copy->mapped_name, &copy->recorded_id,
				     &copy->found_id, &copy->found_at };
	for (size_t i = 0; i < PD_COUNT(texts); i++)
		texts[i]->data = (const uint8_t *)pd_arena_copy(arena, *texts[i], err);
	return pd_failed(err) ? NULL : copy;
}

static const struct pd_binary *find_or_add(struct pd_symbol_store *store, struct pd_bytes key,
					   const struct pd_binary *model, struct pd_error *err)
{
	size_t number = pd_names_find(&store->keys, key);
	if (number != PD_NO_NAME)
		return store->binaries.items[number];
	const struct pd_binary *copy = copy_binary(&store->arena, model, err);
	if (!copy || !pd_reserve(&store->binaries, store->binaries.count + 1, err) ||
	    pd_names_add(&store->keys, key, err) == PD_NO_NAME)
		return NULL;
	store->binaries.items[store->binaries.count++] = copy;
	return copy;
}

const struct pd_binary *pd_intern_binary(struct pd_symbol_store *store, struct pd_bytes key,
					 const struct pd_binary *model, struct pd_error *err)
{
	uint64_t head[] = { model->status, (uintptr_t)model->image, key.size,
			    model->found_id.size };
	pd_buffer whole PD_AUTO_FREE = { 0 };
	if (!pd_append(&whole, head, sizeof(head), err) ||
	    !pd_append(&whole, key.data, key.size, err) ||
	    !pd_append(&whole, model->found_id.data, model->found_id.size, err) ||
	    !pd_append(&whole, model->found_at.data, model->found_at.size, err))
		return NULL;
	pthread_mutex_lock(&store->mutex);
	const struct pd_binary *binary =
		find_or_add(store, (struct pd_bytes){ whole.items, whole.count }, model, err);
	pthread_mutex_unlock(&store->mutex);
	return binary;
}
