#include "base/pool.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/gate.h"

void pd_pool_init(struct pd_pool *pool)
{
	cpu_set_t cpus;
	bool known = sched_getaffinity(0, sizeof(cpus), &cpus) == 0;
	/* The call fails only on machines with more CPUs than a cpu_set_t holds. */
	int count = known ? CPU_COUNT(&cpus) : PD_MAX_THREADS;
	*pool = (struct pd_pool){
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.queued = PTHREAD_COND_INITIALIZER,
		.finished = PTHREAD_COND_INITIALIZER,
		.width = (size_t)PD_MIN(count, PD_MAX_THREADS),
	};
}

void pd_pool_deinit(struct pd_pool *pool)
{
	pthread_mutex_lock(&pool->mutex);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->queued);
	pthread_mutex_unlock(&pool->mutex);
	for (size_t i = 0; i < pool->started; i++)
		pthread_join(pool->threads[i], NULL);
}

bool pd_pool_is_stopping(struct pd_pool *pool)
{
	pthread_mutex_lock(&pool->mutex);
	bool stopping = pool->stopping;
	pthread_mutex_unlock(&pool->mutex);
	return stopping;
}

static void *work(void *context)
{
	struct pd_pool *pool = context;
	pthread_mutex_lock(&pool->mutex);
	while (!pool->stopping) {
		struct pd_task *task = pool->queue;
		if (!task) {
			pthread_cond_wait(&pool->queued, &pool->mutex);
			continue;
		}
		pool->queue = task->next;
		task->state = PD_TASK_RUNNING;
		pthread_mutex_unlock(&pool->mutex);
		task->run(task->context);
		pthread_mutex_lock(&pool->mutex);
		task->state = PD_TASK_IDLE;
		pthread_cond_broadcast(&pool->finished);
	}
	pthread_mutex_unlock(&pool->mutex);
	return NULL;
}

/** Workers block every signal, which leaves signals to the program's own threads. */
static void start_worker(struct pd_pool *pool)
{
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (pthread_create(&pool->threads[pool->started], NULL, work, pool) == 0)
		pool->started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/** The link that points to a queued task; for NULL, the end of the queue. */
static struct pd_task **link_to(struct pd_pool *pool, const struct pd_task *task)
{
	struct pd_task **link = &pool->queue;
	while (*link != task)
		link = &(*link)->next;
	return link;
}

void pd_task_start(struct pd_pool *pool, struct pd_task *task)
{
	pthread_mutex_lock(&pool->mutex);
	task->state = PD_TASK_QUEUED;
	task->next = NULL;
	*link_to(pool, NULL) = task;
	/* The owner keeps a core busy too. One thread more would only cost wake-ups. */
	if (pool->started + 1 < pool->width)
		start_worker(pool);
	pthread_mutex_unlock(&pool->mutex);
	pthread_cond_signal(&pool->queued);
}

bool pd_task_withdraw(struct pd_pool *pool, struct pd_task *task)
{
	pthread_mutex_lock(&pool->mutex);
	bool queued = task->state == PD_TASK_QUEUED;
	if (queued) {
		*link_to(pool, task) = task->next;
		task->state = PD_TASK_IDLE;
	}
	pthread_mutex_unlock(&pool->mutex);
	return queued;
}

bool pd_task_is_done(struct pd_pool *pool, const struct pd_task *task)
{
	pthread_mutex_lock(&pool->mutex);
	bool done = task->state == PD_TASK_IDLE;
	pthread_mutex_unlock(&pool->mutex);
	return done;
}

bool pd_task_wait(struct pd_pool *pool, struct pd_task *task, struct pd_job *job)
{
	struct pd_job patient = { 0 };
	bool ok = true;
	pthread_mutex_lock(&pool->mutex);
	while (ok && task->state != PD_TASK_IDLE)
		ok = pd_wait(&pool->finished, &pool->mutex, job ?: &patient);
	pthread_mutex_unlock(&pool->mutex);
	return ok;
}

void pd_task_reclaim(struct pd_pool *pool, struct pd_task *task)
{
	if (!pd_task_withdraw(pool, task))
		pd_task_wait(pool, task, NULL);
}

struct loop {
	bool (*run)(struct pd_step *step);
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_bool ended;
};

struct parallel_worker {
	struct loop *loop;
	size_t number;
	struct pd_task task;
	struct pd_job job;
};

static void run_worker(void *context)
{
	struct parallel_worker *worker = context;
	struct loop *loop = worker->loop;
	while (!loop->ended) {
		struct pd_step step = { loop->context, loop->next++, worker->number, &worker->job };
		if (step.index >= loop->count)
			return;
		if (!pd_keep_going(&worker->job) || !loop->run(&step) || step.last)
			loop->ended = true;
	}
}

bool pd_parallel(struct pd_pool *pool, size_t count, bool (*run)(struct pd_step *step),
		 void *context, struct pd_job *job)
{
	struct loop loop = { .run = run, .context = context, .count = count };
	struct parallel_worker workers[PD_MAX_THREADS];
	size_t width = PD_MIN(pool->width, count);
	for (size_t i = 0; i < width; i++) {
		workers[i] =
			(struct parallel_worker){ &loop, i, { run_worker, &workers[i] }, *job };
		if (i > 0)
			pd_task_start(pool, &workers[i].task);
	}
	for (size_t i = 0; i < width; i++) {
		if (i == 0)
			run_worker(&workers[i]);
		else
			pd_task_reclaim(pool, &workers[i].task);
	}
	for (size_t i = 0; i < width; i++) {
		if (pd_failed(&workers[i].job.error))
			pd_fail_with(&job->error, &workers[i].job.error);
	}
	return !pd_failed(&job->error);
}
