#include "system/replay.h"

/* Enough that workers seldom wait for each other, and few enough to stay in a core's cache. */
enum {
	BATCHES_PER_TURN = 8
};

struct replay_worker {
	struct pd_batch batch;
	PD_VECTOR(struct pd_trace_event) events;
	size_t batch_ends[BATCHES_PER_TURN];
	size_t batch_count;
};

struct event_replay {
	const struct pd_event_decoder *decoder;
	struct pd_model model;
	struct pd_log *log;
	atomic_size_t next_turn; /* To be decoded. */
	pthread_mutex_t mutex;	 /* For the next two. */
	size_t turn;		 /* Whose events are to be applied. */
	bool failed;
	pthread_cond_t turned;
};

bool pd_log_read(const struct pd_log *log, size_t batch, pd_buffer *rows, struct pd_error *err)
{
	uint64_t first = batch ? log->batch_ends.items[batch - 1] : 0;
	size_t count = log->batch_ends.items[batch] - first;
	if (!pd_reserve(rows, count * PD_LOG_ROW_SIZE, err))
		return false;
	rows->count = count * PD_LOG_ROW_SIZE;
	return pd_spooled_read(&log->rows, first, count, rows->items, err);
}

void pd_log_deinit(struct pd_log *log)
{
	pd_spooled_deinit(&log->rows);
	free(log->batch_ends.items);
	free(log->threads.items);
}

/** Past the last batch, there are fewer than BATCHES_PER_TURN. */
static bool decode_batches(const struct event_replay *replay, struct replay_worker *worker,
			   size_t turn, struct pd_job *job)
{
	struct pd_batch *batch = &worker->batch;
	worker->events.count = 0;
	for (worker->batch_count = 0; worker->batch_count < BATCHES_PER_TURN;) {
		if (!pd_batch_load(batch, replay->log->order,
				   turn * BATCHES_PER_TURN + worker->batch_count,
				   replay->log->selection, job) ||
		    !pd_reserve(&worker->events, worker->events.count + batch->records.count,
				&job->error))
			return false;
		if (batch->past_end)
			break;
		pd_each(record, &batch->records)
			worker->events.count +=
				pd_decode_event(replay->decoder, record,
						&worker->events.items[worker->events.count]);
		worker->batch_ends[worker->batch_count++] = worker->events.count;
	}
	return true;
}

static bool apply_batches(const struct event_replay *replay, const struct replay_worker *worker,
			  struct pd_error *err)
{
	for (size_t batch = 0, i = 0; batch < worker->batch_count; batch++) {
		for (; i < worker->batch_ends[batch]; i++) {
			if (!replay->model.apply(replay->model.context, &worker->events.items[i],
						 err))
				return false;
		}
		if (!pd_push(&replay->log->batch_ends, replay->log->row_count, err))
			return false;
	}
	return true;
}

/** False if another worker has failed, so that the turn will never come. */
static bool wait_for_turn(struct event_replay *replay, size_t turn)
{
	pthread_mutex_lock(&replay->mutex);
	while (replay->turn != turn && !replay->failed)
		pthread_cond_wait(&replay->turned, &replay->mutex);
	bool ok = !replay->failed;
	pthread_mutex_unlock(&replay->mutex);
	return ok;
}

static bool work(struct pd_step *step)
{
	struct event_replay *replay = step->context;
	struct replay_worker worker = { 0 };
	bool ok;
	do {
		size_t turn = replay->next_turn++;
		ok = pd_keep_going(step->job) && decode_batches(replay, &worker, turn, step->job) &&
		     wait_for_turn(replay, turn) &&
		     apply_batches(replay, &worker, &step->job->error);
		pthread_mutex_lock(&replay->mutex);
		replay->turn++;
		replay->failed |= !ok;
		pthread_cond_broadcast(&replay->turned);
		pthread_mutex_unlock(&replay->mutex);
	} while (ok && worker.batch_count == BATCHES_PER_TURN);
	pd_batch_deinit(&worker.batch);
	free(worker.events.items);
	return ok;
}

bool pd_replay(const struct pd_event_decoder *decoder, struct pd_model model, struct pd_log *log,
	       struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_pool *pool = &decoder->capture->pool;
	struct event_replay replay = { decoder, model, log, .mutex = PTHREAD_MUTEX_INITIALIZER,
				       .turned = PTHREAD_COND_INITIALIZER };
	log->rows.item_size = PD_LOG_ROW_SIZE;
	log->selection = pd_decoded_records(decoder);
	log->order = pd_order_of(decoder->capture, job);
	return log->order && pd_parallel(pool, pool->width, work, &replay, job) &&
	       model.finish(model.context, err) && pd_push(&log->batch_ends, log->row_count, err) &&
	       pd_spooled_finish(&log->rows, err);
}
