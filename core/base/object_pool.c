#include "base/object_pool.h"

void pd_object_pool_init(struct pd_object_pool *pool, size_t workers, void (*destroy)(void *object))
{
	*pool = (struct pd_object_pool){ PTHREAD_MUTEX_INITIALIZER, destroy, workers + 1 };
}

void pd_object_pool_deinit(struct pd_object_pool *pool)
{
	while (pool->count)
		pool->destroy(pool->idle[--pool->count]);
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
