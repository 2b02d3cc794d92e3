/*
 * Worker threads, started on first use. A task only ever speeds its owner up: the owner can take
 * it back and do the work itself, so a busy pool, or one that cannot start threads, blocks nobody.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

enum {
	PD_MAX_THREADS = 16
};

struct pd_task {
	void (*run)(void *context);
	void *context;
	/* The pool's own: */
	enum {
		PD_TASK_IDLE,
		PD_TASK_QUEUED,
		PD_TASK_RUNNING
	} state;
	struct pd_task *next;
};

struct pd_pool {
	pthread_mutex_t mutex;
	pthread_cond_t queued;
	pthread_cond_t finished;
	struct pd_task *queue;
	pthread_t threads[PD_MAX_THREADS];
	size_t started;
	size_t width; /* How many threads are worth running at once. */
	bool stopping;
};

void pd_pool_init(struct pd_pool *pool);
void pd_pool_deinit(struct pd_pool *pool);

/** For a task that nobody waits for: pd_pool_deinit() does, so it should end early. */
bool pd_pool_is_stopping(struct pd_pool *pool);

void pd_task_start(struct pd_pool *pool, struct pd_task *task);

/** Takes a task back. False if a worker has already begun or finished it. */
bool pd_task_withdraw(struct pd_pool *pool, struct pd_task *task);

/** Whether pd_task_wait() would return at once. */
bool pd_task_is_done(struct pd_pool *pool, const struct pd_task *task);

/** Waits until no worker has the task. False if the job, which may be NULL, was cancelled. */
bool pd_task_wait(struct pd_pool *pool, struct pd_task *task, struct pd_job *job);

/** Takes a task back or, if a worker has begun it, waits for its end. */
void pd_task_reclaim(struct pd_pool *pool, struct pd_task *task);

/** One step of a parallel loop. */
struct pd_step {
	void *context;
	size_t index;
	size_t worker; /* Below the pool's width. Its steps run one by one, in rising order. */
	struct pd_job *job;
	bool last; /* Set it to end the loop: steps that have begun finish, and no more begin. */
};

/** Runs steps 0 to count - 1 on all cores, the caller's too, until one fails. */
bool pd_parallel(struct pd_pool *pool, size_t count, bool (*run)(struct pd_step *step),
		 void *context, struct pd_job *job);
