/* An open file: the chunk that is being read, and those that workers render ahead of it. */
#include <stdatomic.h>

#include "view/content.h"

enum {
	MAX_SLOTS = PD_MAX_THREADS + 2,
	/* Enough that workers do not run dry during a large read. More would leave the cache. */
	BYTES_AHEAD = 2 << 20,
	/* A read that spans chunks takes their buffers along, except for pieces this small. */
	LARGEST_COPY = 32 << 10,
};

/** A part of the read that is being answered. */
struct piece {
	struct pd_out buffer; /* Stays for later reads. */
	bool is_copy;
};

struct slot {
	struct pd_node *node;
	size_t chunk;
	struct pd_out out;
	struct pd_task task;
	struct pd_job job; /* The worker's. */
	atomic_bool abandoned;
	bool planned; /* It has been rendered or given to the pool. */
	bool ready;   /* The reader has seen that `out` is whole. */
};

struct pd_file {
	struct pd_node *node;
	struct pd_pool *pool;
	struct pd_gate gate; /* One read at a time. */
	/* A ring of slots in rising order of chunk, the reader's first. */
	struct slot slots[MAX_SLOTS];
	struct pd_out spares[MAX_SLOTS]; /* Buffers of dropped slots, the warmest last. */
	size_t spare_count;
	size_t first;
	size_t count;
	size_t last_size;  /* Of the chunk that was fetched last. */
	uint64_t expected; /* Where a reader that goes straight on reads next. */
	size_t depth;	   /* How many chunks to render ahead; it grows while the reader does so. */
	PD_VECTOR(struct piece) pieces; /* At least as many as there are spans. */
	PD_VECTOR(struct iovec) spans;
	pd_buffer joined;
};

struct pd_file *pd_file_open(struct pd_node *node, struct pd_job *job)
{
	if (!node->content) {
		pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET, "it is a directory");
		return NULL;
	}
	struct pd_file *file = pd_allocate(1, sizeof(*file), &job->error);
	if (!file)
		return NULL;
	file->node = node;
	file->pool = &node->capture->pool;
	pd_gate_init(&file->gate);
	return file;
}

static struct slot *slot_at(struct pd_file *file, size_t position)
{
	return &file->slots[(file->first + position) % MAX_SLOTS];
}

static void drop_first(struct pd_file *file)
{
	struct slot *slot = slot_at(file, 0);
	slot->abandoned = true;
	pd_task_reclaim(file->pool, &slot->task);
	file->spares[file->spare_count++] = slot->out;
	file->first = (file->first + 1) % MAX_SLOTS;
	file->count--;
}

void pd_file_close(struct pd_file *file)
{
	if (!file)
		return;
	/* A read that has lent its bytes may not have returned yet. */
	struct pd_job patient = { 0 };
	pd_gate_enter(&file->gate, &patient);
	for (size_t i = 0; i < file->count; i++)
		slot_at(file, i)->abandoned = true;
	while (file->count)
		drop_first(file);
	while (file->spare_count)
		pd_out_deinit(&file->spares[--file->spare_count]);
	pd_each(piece, &file->pieces)
		pd_out_deinit(&piece->buffer);
	free(file->pieces.items);
	free(file->spans.items);
	free(file->joined.items);
	free(file);
}

static bool is_abandoned(void *context)
{
	const struct slot *slot = context;
	return slot->abandoned;
}

static void render_ahead(void *context)
{
	struct slot *slot = context;
	pd_render_chunk(slot->node, slot->chunk, &slot->out, &slot->job);
}

static struct slot *add_slot(struct pd_file *file, size_t chunk)
{
	struct slot *slot = slot_at(file, file->count++);
	slot->node = file->node;
	slot->chunk = chunk;
	struct pd_out spare =
		file->spare_count ? file->spares[--file->spare_count] : (struct pd_out){ 0 };
	slot->out = (struct pd_out){ .data = spare.data, .capacity = spare.capacity };
	slot->task = (struct pd_task){ render_ahead, slot };
	slot->job = (struct pd_job){ .cancelled = is_abandoned, .context = slot };
	slot->abandoned = false;
	slot->planned = false;
	slot->ready = false;
	return slot;
}

static void plan_ahead(struct pd_file *file)
{
	while (file->count <= file->depth) {
		size_t chunk = pd_next_chunk(file->node, slot_at(file, file->count - 1)->chunk);
		if (chunk == SIZE_MAX)
			return;
		struct slot *slot = add_slot(file, chunk);
		slot->planned = true;
		pd_task_start(file->pool, &slot->task);
	}
}

/** Work for every core, and more where chunks are small. */
static size_t useful_depth(const struct pd_file *file)
{
	size_t depth = BYTES_AHEAD / PD_MAX(file->last_size, 1) + 1;
	return PD_MIN(PD_MAX(depth, file->pool->width + 1), MAX_SLOTS - 1);
}

/**
 * Renders later chunks for as long as a worker has the first. To sleep would cost more: a core that
 * has gone idle is slow to wake, most of all in a virtual machine.
 */
static void help_workers(struct pd_file *file, const struct pd_job *reader)
{
	const struct pd_task *awaited = &slot_at(file, 0)->task;
	for (size_t i = 1; i < file->count && !pd_task_is_done(file->pool, awaited); i++) {
		struct slot *slot = slot_at(file, i);
		if (!pd_task_withdraw(file->pool, &slot->task))
			continue;
		/* A failure is not this read's. The one that needs the chunk tries again. */
		struct pd_job job = *reader;
		slot->planned = pd_render_chunk(file->node, slot->chunk, &slot->out, &job);
		if (!slot->planned) {
			pd_out_deinit(&slot->out);
			return;
		}
	}
}

/** Makes a chunk the first in the ring, and whole. */
static const struct slot *fetch(struct pd_file *file, size_t chunk, bool straight_on,
				struct pd_job *job)
{
	if (file->count && slot_at(file, 0)->chunk == chunk && slot_at(file, 0)->ready)
		return slot_at(file, 0);
	file->depth =
		straight_on && file->count ? PD_MIN(2 * file->depth + 1, useful_depth(file)) : 0;
	while (file->count && slot_at(file, 0)->chunk != chunk)
		drop_first(file);
	struct slot *slot = file->count ? slot_at(file, 0) : add_slot(file, chunk);
	bool mine = !slot->planned || pd_task_withdraw(file->pool, &slot->task);
	plan_ahead(file);
	if (mine) {
		pd_render_chunk(file->node, chunk, &slot->out, job);
	} else {
		help_workers(file, job);
		if (pd_task_wait(file->pool, &slot->task, job) && pd_failed(&slot->job.error))
			pd_fail_with(&job->error, &slot->job.error);
	}
	slot->ready = !pd_failed(&job->error);
	if (slot->ready) {
		file->last_size = slot->out.size;
		return slot;
	}
	drop_first(file);
	return NULL;
}

/** The bytes from an offset to the end of their chunk; none at the end of the file. */
static bool peek(struct pd_file *file, uint64_t offset, struct pd_bytes *bytes, struct pd_job *job)
{
	*bytes = (struct pd_bytes){ 0 };
	struct pd_chunk_place place;
	while (pd_find_chunk(file->node, offset, &place, job)) {
		if (place.past_end)
			return true;
		const struct slot *slot = fetch(file, place.chunk, offset == file->expected, job);
		if (!slot)
			return false;
		size_t skipped = offset - place.start;
		if (skipped < slot->out.size) {
			*bytes = (struct pd_bytes){ (const uint8_t *)slot->out.data + skipped,
						    slot->out.size - skipped };
			return true;
		}
		if (!pd_keep_going(job))
			return false;
	}
	return false;
}

static bool add_span(struct pd_file *file, struct pd_bytes bytes, struct pd_error *err)
{
	struct iovec span = { (void *)bytes.data, bytes.size };
	if (file->pieces.count == file->spans.count &&
	    !pd_push(&file->pieces, (struct piece){ 0 }, err))
		return false;
	return pd_push(&file->spans, span, err);
}

/** Keeps the end of the reader's chunk, whose slot is about to be used again. */
static bool keep_by_trading(struct pd_file *file, struct pd_bytes bytes, struct pd_error *err)
{
	if (!add_span(file, bytes, err))
		return false;
	struct slot *slot = slot_at(file, 0);
	struct piece *piece = &file->pieces.items[file->spans.count - 1];
	struct pd_out spare = piece->buffer;
	*piece = (struct piece){ slot->out };
	slot->out = spare;
	slot->chunk = SIZE_MAX;
	return true;
}

static bool keep_by_copying(struct pd_file *file, struct pd_bytes bytes, struct pd_error *err)
{
	bool extends = file->spans.count && file->pieces.items[file->spans.count - 1].is_copy;
	if (!extends && !add_span(file, bytes, err))
		return false;
	struct piece *piece = &file->pieces.items[file->spans.count - 1];
	struct pd_out *copy = &piece->buffer;
	copy->size = extends ? copy->size : 0;
	piece->is_copy = true;
	pd_out_write(copy, bytes.data, bytes.size);
	file->spans.items[file->spans.count - 1] = (struct iovec){ copy->data, copy->size };
	if (!copy->failed)
		return true;
	pd_out_deinit(copy);
	return pd_fail_memory(err);
}

/** Fills file->spans, which stay valid until the next read. */
static bool gather(struct pd_file *file, uint64_t offset, size_t size, struct pd_job *job)
{
	file->spans.count = 0;
	for (struct pd_bytes bytes; size; size -= bytes.size, offset += bytes.size) {
		if (!peek(file, offset, &bytes, job))
			return false;
		if (bytes.size == 0)
			break;
		bytes.size = PD_MIN(bytes.size, size);
		file->expected = offset + bytes.size;
		if (bytes.size == size ||
		    pd_next_chunk(file->node, slot_at(file, 0)->chunk) == SIZE_MAX)
			return add_span(file, bytes, &job->error);
		if (!(bytes.size > LARGEST_COPY ? keep_by_trading : keep_by_copying)(file, bytes,
										     &job->error))
			return false;
	}
	return true;
}

bool pd_file_read_spans(struct pd_file *file, uint64_t offset, size_t size,
			void (*use)(void *context, const struct iovec *spans, size_t count),
			void *context, struct pd_job *job)
{
	if (!pd_gate_enter(&file->gate, job))
		return false;
	bool ok = gather(file, offset, size, job);
	if (ok)
		use(context, file->spans.items, file->spans.count);
	pd_gate_leave(&file->gate);
	return ok;
}

static bool join_spans(struct pd_file *file, struct pd_bytes *bytes, struct pd_error *err)
{
	*bytes = pd_bytes_of("");
	if (file->spans.count == 1) {
		*bytes = (struct pd_bytes){ file->spans.items->iov_base,
					    file->spans.items->iov_len };
		return true;
	}
	file->joined.count = 0;
	pd_each(span, &file->spans) {
		if (!pd_append(&file->joined, span->iov_base, span->iov_len, err))
			return false;
		*bytes = (struct pd_bytes){ file->joined.items, file->joined.count };
	}
	return true;
}

bool pd_file_read(struct pd_file *file, uint64_t offset, size_t size,
		  void (*use)(void *context, const void *data, size_t size), void *context,
		  struct pd_job *job)
{
	if (!pd_gate_enter(&file->gate, job))
		return false;
	struct pd_bytes bytes;
	bool ok = gather(file, offset, size, job) && join_spans(file, &bytes, &job->error);
	if (ok)
		use(context, bytes.data, bytes.size);
	pd_gate_leave(&file->gate);
	return ok;
}
