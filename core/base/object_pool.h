/* Objects that are worth reusing for their warm caches. Any number of threads may use a pool. */
#pragma once

#include "base/pool.h"

struct pd_object_pool {
	pthread_mutex_t mutex;
	void (*destroy)(void *object);
	size_t limit;
	size_t count;
	void *idle[PD_MAX_THREADS + 1];
};

/** It keeps one idle object for each of so many workers, and one more. */
void pd_object_pool_init(struct pd_object_pool *pool, size_t workers,
			 void (*destroy)(void *object));
void pd_object_pool_deinit(struct pd_object_pool *pool);

/** The object that was given back last, or NULL if the caller must create one. */
void *pd_object_pool_take(struct pd_object_pool *pool);

/** Destroys the object if the pool is full. */
void pd_object_pool_give(struct pd_object_pool *pool, void *object);
