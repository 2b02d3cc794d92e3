#include "view/content.h"

#include "base/search.h"
#include "format/container/reader.h"

/* Measuring lets go of its gate after so many chunks a thread, so that readers can use them. */
enum {
	BATCH_PER_THREAD = 64,
};

void pd_content_init(struct pd_content *content, bool chunked, atomic_size_t *account)
{
	*content = (struct pd_content){
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.chunk_count = chunked ? SIZE_MAX : 1,
		.account = account,
	};
	pd_gate_init(&content->measuring);
}

void pd_content_deinit(struct pd_content *content)
{
	if (!content)
		return;
	free(content->sizes.items);
	free(content->ends.items);
}

static size_t index_bytes(const struct pd_content *content)
{
	return (content->sizes.capacity + content->ends.capacity) * sizeof(uint64_t);
}

void pd_forget_seek_index(struct pd_content *content)
{
	pthread_mutex_lock(&content->mutex);
	*content->account -= index_bytes(content);
	pd_content_deinit(content);
	memset(&content->sizes, 0, sizeof(content->sizes));
	memset(&content->ends, 0, sizeof(content->ends));
	pthread_mutex_unlock(&content->mutex);
}

static uint64_t known_size(const struct pd_content *content)
{
	return content->ends.count ? content->ends.items[content->ends.count - 1] : 0;
}

static bool is_complete(const struct pd_content *content)
{
	return content->ends.count == content->chunk_count;
}

static bool note_size(struct pd_content *content, size_t chunk, uint64_t size, struct pd_error *err)
{
	while (content->sizes.count <= chunk) {
		if (!pd_push(&content->sizes, 0, err))
			return false;
	}
	uint64_t *sizes = content->sizes.items;
	if (sizes[chunk] && sizes[chunk] != size + 1)
		return pd_fail_changed(err);
	if (!pd_reserve(&content->ends, content->sizes.count, err))
		return false;
	sizes[chunk] = size + 1;
	for (size_t next = content->ends.count; next < content->sizes.count && sizes[next];
	     next++) {
		content->ends.items[next] = known_size(content) + sizes[next] - 1;
		content->ends.count++;
	}
	return true;
}

static bool render(struct pd_node *node, struct pd_chunk *chunk)
{
	struct pd_content *content = node->content;
	struct pd_error *err = &chunk->job->error;
	chunk->capture = node->capture;
	chunk->node = node;
	chunk->query = node->query;
	chunk->argument = node->argument;
	bool limited = node->row->flags & PD_LIMITED;
	/* A writer asks for more room than it fills, but never for twice as much. */
	chunk->out->limit = limited ? 2 * PD_MAX_LIMITED_CHUNK : 0;
	if (!node->row->render(chunk) || pd_failed(err))
		return pd_fail(err, PD_IO, PD_NO_OFFSET, "cannot render %s", node->name);
	if (limited && chunk->out->size > PD_MAX_LIMITED_CHUNK)
		return pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "long names repeat so often that a few samples give more text than "
			       "the limit of %d MB",
			       PD_MAX_LIMITED_CHUNK >> 20);
	if (chunk->out->failed)
		return pd_fail_memory(err);
	pthread_mutex_lock(&content->mutex);
	size_t before = index_bytes(content);
	if (chunk->past_end)
		content->chunk_count = PD_MIN(content->chunk_count, chunk->number);
	else
		note_size(content, chunk->number, chunk->out->size, err);
	if (content->account)
		*content->account += index_bytes(content) - before;
	pthread_mutex_unlock(&content->mutex);
	return !pd_failed(err);
}

bool pd_render_chunk(struct pd_node *node, size_t number, struct pd_out *out, struct pd_job *job)
{
	struct pd_chunk chunk = { .number = number, .out = out, .job = job };
	return render(node, &chunk);
}

struct chunk_batch {
	struct pd_node *node;
	size_t first;
};

static bool measure_chunk(struct pd_step *step)
{
	const struct chunk_batch *batch = step->context;
	struct pd_out out = { .counting = true };
	struct pd_chunk chunk = { .number = batch->first + step->index,
				  .out = &out,
				  .job = step->job };
	bool ok = render(batch->node, &chunk);
	step->last = chunk.past_end;
	return ok;
}

/** Measures some more chunks, unless the size is by now known to pass the offset. */
static bool measure_toward(struct pd_node *node, uint64_t offset, struct pd_job *job)
{
	struct pd_content *content = node->content;
	struct pd_pool *pool = &node->capture->pool;
	if (!pd_gate_enter(&content->measuring, job))
		return false;
	pthread_mutex_lock(&content->mutex);
	struct chunk_batch batch = { node, content->ends.count };
	size_t count = offset < known_size(content) ? 0 : content->chunk_count - batch.first;
	pthread_mutex_unlock(&content->mutex);
	count = PD_MIN(count, BATCH_PER_THREAD * pool->width);
	/* Workers would only wait while the first chunk builds what all of them need. */
	if (batch.first == 0)
		count = PD_MIN(count, 1);
	bool ok = pd_parallel(pool, count, measure_chunk, &batch, job);
	pd_gate_leave(&content->measuring);
	return ok;
}

/** False if more must be measured first. */
static bool look_up_place(const struct pd_content *content, uint64_t offset,
			  struct pd_chunk_place *place)
{
	size_t chunk = pd_partition_point(i, content->ends.count, content->ends.items[i] <= offset);
	*place = (struct pd_chunk_place){
		.past_end = chunk == content->chunk_count,
		.chunk = chunk,
		.start = chunk ? content->ends.items[chunk - 1] : 0,
	};
	return chunk < content->ends.count || place->past_end || place->start == offset;
}

bool pd_find_chunk(struct pd_node *node, uint64_t offset, struct pd_chunk_place *place,
		   struct pd_job *job)
{
	struct pd_content *content = node->content;
	do {
		pthread_mutex_lock(&content->mutex);
		bool found = look_up_place(content, offset, place);
		pthread_mutex_unlock(&content->mutex);
		if (found)
			return true;
	} while (measure_toward(node, offset, job));
	return false;
}

size_t pd_next_chunk(struct pd_node *node, size_t chunk)
{
	struct pd_content *content = node->content;
	pthread_mutex_lock(&content->mutex);
	do {
		chunk++;
	} while (chunk < content->sizes.count && content->sizes.items[chunk] == 1);
	if (chunk >= content->chunk_count)
		chunk = SIZE_MAX;
	pthread_mutex_unlock(&content->mutex);
	return chunk;
}

bool pd_node_size_is_known(struct pd_node *node)
{
	if (!node->content)
		return true;
	pthread_mutex_lock(&node->content->mutex);
	bool complete = is_complete(node->content);
	pthread_mutex_unlock(&node->content->mutex);
	return complete;
}

bool pd_node_size(struct pd_node *node, uint64_t *size, struct pd_job *job)
{
	struct pd_chunk_place end = { 0 };
	bool ok = !node->content || pd_find_chunk(node, UINT64_MAX, &end, job);
	*size = end.start;
	return ok;
}
