/* Objects that are worth reusing for their warm caches. Any number of threads may use a pool. */
#pragma once

#include "base/pool.h"

struct pd_object_pool;

/** It keeps one idle object for each of so many workers, and one more. NULL on failure. */
struct pd_object_pool *pd_object_pool_create(size_t workers, void (*destroy)(void *object),
					     struct pd_error *err);

/** Destroys the idle objects too. Its type is that of an analysis's destructor. */
void pd_object_pool_destroy(void *object_pool);

/** The object that was given back last, or NULL if the caller must create one. */
void *pd_object_pool_take(struct pd_object_pool *pool);

/** Destroys the object if the pool is full. */
void pd_object_pool_give(struct pd_object_pool *pool, void *object);
