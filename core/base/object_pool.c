#include "base/object_pool.h"

#include <stdlib.h>

struct pd_object_pool {
	pthread_mutex_t mutex;
	void (*destroy)(void *object);
	size_t limit;
	size_t count;
	void *idle[PD_MAX_THREADS + 1];
};

struct pd_object_pool *pd_object_pool_create(size_t workers, void (*destroy)(void *object),
					     struct pd_error *err)
{
	struct pd_object_pool *pool = pd_allocate(1, sizeof(*pool), err);
	if (pool)
		*pool = (struct pd_object_pool){ PTHREAD_MUTEX_INITIALIZER, destroy, workers + 1 };
	return pool;
}

void pd_object_pool_destroy(void *object_pool)
{
	struct pd_object_pool *pool = object_pool;
	while (pool->count)
		pool->destroy(pool->idle[--pool->count]);
	free(pool);
}

void *pd_object_pool_take(struct pd_object_pool *pool)
{
	pthread_mutex_lock(&pool->mutex);
	void *object = pool->count ? pool->idle[--pool->count] : NULL;
	pthread_mutex_unlock(&pool->mutex);
	return object;
}

void pd_object_pool_give(struct pd_object_pool *pool, void *object)
{
	pthread_mutex_lock(&pool->mutex);
	bool kept = pool->count < pool->limit;
	if (kept)
		pool->idle[pool->count++] = object;
	pthread_mutex_unlock(&pool->mutex);
	if (!kept)
		pool->destroy(object);
}
