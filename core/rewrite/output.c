#include "rewrite/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	DISK_BLOCK = 4096,
	BUFFER_SIZE = 256 << 10,
	PIPE_STEP = 512 << 10,
	LEAST_KERNEL_COPY = 64 << 10,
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

/** Like copy_file_range(), through a pipe that holds the whole stretch. */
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

/**
 * copy_file_range() can share blocks, but only those that stay aligned. Others it writes in small
 * steps that straddle pages, which takes twice as long as large, aligned ones from a pipe.
 */
static bool prefers_pipe(struct pd_output *output, struct pd_extent extent)
{
	uint64_t to = output->start + output->written;
	if (extent.size < PIPE_STEP || (to - extent.offset) % DISK_BLOCK == 0)
		return false;
	if (!output->has_pipe && pipe2(output->pipe, O_CLOEXEC) == 0) {
		output->has_pipe = true;
		fcntl(output->pipe[0], F_SETPIPE_SZ, 2 * PIPE_STEP);
	}
	/* This only saves the file system work for each page: a full disk fails the write too. */
	(void)fallocate(output->fd, FALLOC_FL_KEEP_SIZE, (off_t)to, (off_t)extent.size);
	return output->has_pipe;
}

/** Copies what the kernel will. Whatever stops it, copying by hand works or names the cause. */
static bool copy_in_kernel(struct pd_output *output, const struct pd_source *source,
			   struct pd_extent *extent)
{
	if (output->copies_by_hand)
		return true;
	if (!pd_output_flush(output))
		return false;
	bool piped = prefers_pipe(output, *extent);
	size_t step = piped ? PIPE_STEP : STEP_SIZE;
	while (extent->size) {
		off_t from = (off_t)extent->offset;
		off_t to = (off_t)(output->start + output->written);
		size_t size = PD_MIN(extent->size, step - output->written % step);
		ssize_t copied =
			piped ? copy_through_pipe(output, source->fd, from, to, size)
			      : copy_file_range(source->fd, &from, output->fd, &to, size, 0);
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
			struct pd_extent window = { extent.offset,
						    PD_MIN(source->size - extent.offset,
							   LEAST_KERNEL_COPY) };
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
	bool in_kernel = extent.size >= LEAST_KERNEL_COPY && source->fd >= 0 && output->fd >= 0;
	return (!in_kernel || copy_in_kernel(output, source, &extent)) &&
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
