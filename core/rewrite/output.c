#include "rewrite/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	LEAST_FAST_SHIFT = 32,
	BUFFER_SIZE = 256 << 10,
	SHIFTED_STEP = 256 << 10,
	LEAST_BULK_COPY = 64 << 10,
	STEP_SIZE = 4 << 20 /* Between write-backs, reports of progress and chances to cancel. */
};

bool pd_append_zeros(pd_buffer *buffer, size_t count, struct pd_error *err)
{
	if (!pd_reserve(buffer, buffer->count + count, err))
		return false;
	if (count)
		memset(buffer->items + buffer->count, 0, count);
	buffer->count += count;
	return true;
}

bool pd_append_uint(pd_buffer *buffer, size_t size, bool big_endian, uint64_t value,
		    struct pd_error *err)
{
	uint8_t bytes[8];
	pd_store(bytes, size, big_endian, value);
	return pd_append(buffer, bytes, size, err);
}

static bool write_at(struct pd_output *output, uint64_t offset, struct pd_bytes bytes)
{
	for (size_t done = 0; done < bytes.size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(pwrite(output->fd, bytes.data + done, bytes.size - done,
						  (off_t)(output->start + offset + done)));
		if (put < 0)
			return pd_fail_errno(&output->job->error, "cannot write the new capture");
		done += (size_t)put;
	}
	return true;
}

static bool advance(struct pd_output *output, uint64_t size)
{
	output->written += size;
	/* Whole steps only: a page that is being written back would stall the next write to it. */
	uint64_t end = output->written / STEP_SIZE * STEP_SIZE;
	bool stepped = end > output->written_back;
	/* A failure here is reported again by the fsync. */
	if (stepped && output->durable)
		(void)sync_file_range(output->fd, (off_t)(output->start + output->written_back),
				      (off_t)(end - output->written_back), SYNC_FILE_RANGE_WRITE);
	output->written_back = end;
	struct pd_progress *progress = output->progress;
	if (progress)
		progress->done = PD_MIN(progress->done + size, progress->total);
	if (stepped && progress && progress->report)
		progress->report(progress->context, progress->done, progress->total);
	return !stepped || pd_keep_going(output->job);
}

bool pd_output_flush(struct pd_output *output)
{
	if (output->fd < 0)
		return true;
	struct pd_bytes bytes = pd_buffer_bytes(&output->pending);
	output->pending.count = 0;
	return write_at(output, output->written, bytes) && advance(output, bytes.size);
}

bool pd_output_write(struct pd_output *output, struct pd_bytes bytes)
{
	if (output->fd >= 0 && bytes.size >= BUFFER_SIZE)
		return pd_output_flush(output) && write_at(output, output->written, bytes) &&
		       advance(output, bytes.size);
	return pd_append(&output->pending, bytes.data, bytes.size, &output->job->error) &&
	       (output->pending.count < BUFFER_SIZE || pd_output_flush(output));
}

/* Three ways to copy a step. Each returns how much it has copied, or -1. */
typedef ssize_t copier(struct pd_output *output, int fd, off_t from, off_t to, size_t size);

static ssize_t copy_directly(struct pd_output *output, int fd, off_t from, off_t to, size_t size)
{
	return copy_file_range(fd, &from, output->fd, &to, size, 0);
}

static ssize_t copy_through_pipe(struct pd_output *output, int fd, off_t from, off_t to,
				 size_t size)
{
	ssize_t taken = splice(fd, &from, output->pipe[1], NULL, size, 0);
	for (ssize_t left = taken, put; left > 0; left -= put) {
		put = splice(output->pipe[0], NULL, output->fd, &to, (size_t)left, 0);
		if (put <= 0)
			return -1;
	}
	return taken;
}

/** Borrows the empty `pending`, at half a page's distance from both the source and the target. */
static ssize_t copy_through_memory(struct pd_output *output, int fd, off_t from, off_t to,
				   size_t size)
{
	uint8_t *room = output->pending.items;
	room += ((uintptr_t)from + PAGE / 2 - (uintptr_t)room) % PAGE;
	ssize_t taken = pread(fd, room, size, from);
	return taken > 0 ? pwrite(output->fd, room, (size_t)taken, to) : -1;
}

/**
 * copy_file_range() can share blocks that stay aligned. Others it writes in small steps that
 * straddle pages, which takes twice as long as large, aligned ones from a pipe. And AMD processors
 * copy at a third of their speed to a place that is just a few bytes further into its page.
 */
static copier *choose_copier(struct pd_output *output, struct pd_extent extent)
{
	uint64_t to = output->start + output->written;
	uint64_t shift = (to - extent.offset) % PAGE;
	if (extent.size < SHIFTED_STEP || shift == 0)
		return copy_directly;
	/* This only saves the file system work for each page: a full disk fails the write too. */
	(void)fallocate(output->fd, FALLOC_FL_KEEP_SIZE, (off_t)to, (off_t)extent.size);
	struct pd_error no_room = { 0 };
	if (shift < LEAST_FAST_SHIFT && pd_reserve(&output->pending, SHIFTED_STEP + PAGE, &no_room))
		return copy_through_memory;
	if (!output->has_pipe && pipe2(output->pipe, O_CLOEXEC) == 0) {
		output->has_pipe = true;
		fcntl(output->pipe[0], F_SETPIPE_SZ, 2 * SHIFTED_STEP);
	}
	return output->has_pipe ? copy_through_pipe : copy_directly;
}

/** Copies for as long as that works. Whatever stops it, copying by hand works or names the cause.
 */
static bool copy_in_bulk(struct pd_output *output, const struct pd_source *source,
			 struct pd_extent *extent)
{
	if (output->copies_by_hand)
		return true;
	if (!pd_output_flush(output))
		return false;
	copier *copy = choose_copier(output, *extent);
	size_t step = copy == copy_directly ? STEP_SIZE : SHIFTED_STEP;
	while (extent->size) {
		size_t size = PD_MIN(extent->size, step - output->written % step);
		ssize_t copied = copy(output, source->fd, (off_t)extent->offset,
				      (off_t)(output->start + output->written), size);
		output->copies_by_hand = copied <= 0;
		if (copied <= 0)
			break;
		extent->offset += (uint64_t)copied;
		extent->size -= (uint64_t)copied;
		if (!advance(output, (uint64_t)copied))
			return false;
	}
	return true;
}

static bool copy_by_hand(struct pd_output *output, const struct pd_source *source,
			 struct pd_extent extent)
{
	while (extent.size) {
		if (source != output->window_source ||
		    extent.offset - output->window_offset >= output->window.count) {
			struct pd_extent window = {
				extent.offset, PD_MIN(source->size - extent.offset, LEAST_BULK_COPY)
			};
			output->window_source = source;
			output->window_offset = extent.offset;
			if (!pd_keep_going(output->job) ||
			    !pd_source_load(source, window, &output->window, &output->job->error))
				return false;
		}
		size_t at = extent.offset - output->window_offset;
		struct pd_bytes bytes = { output->window.items + at,
					  PD_MIN(extent.size, output->window.count - at) };
		if (!pd_output_write(output, bytes))
			return false;
		extent.offset += bytes.size;
		extent.size -= bytes.size;
	}
	return true;
}

bool pd_output_copy(struct pd_output *output, const struct pd_source *source,
		    struct pd_extent extent)
{
	if (!pd_source_holds(source, extent))
		return pd_fail(&output->job->error, PD_UNSUPPORTED, extent.offset,
			       "cannot rewrite: the capture's sections overlap");
	bool in_bulk = extent.size >= LEAST_BULK_COPY && source->fd >= 0 && output->fd >= 0;
	return (!in_bulk || copy_in_bulk(output, source, &extent)) &&
	       copy_by_hand(output, source, extent);
}

bool pd_output_patch(struct pd_output *output, uint64_t offset, struct pd_bytes bytes)
{
	if (output->fd >= 0)
		return write_at(output, offset, bytes);
	if (bytes.size)
		memcpy(output->pending.items + offset, bytes.data, bytes.size);
	return true;
}

void pd_output_deinit(struct pd_output *output)
{
	if (output->has_pipe) {
		close(output->pipe[0]);
		close(output->pipe[1]);
	}
	free(output->pending.items);
	free(output->window.items);
}
