#include "rewrite/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	BUFFER_SIZE = 256 << 10,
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
	return pd_append(&output->pending, bytes.data, bytes.size, &output->job->error) &&
	       (output->pending.count < BUFFER_SIZE || pd_output_flush(output));
}

/** Copies as much as the kernel will. Whatever stops it, copying by hand works or names the cause.
 */
static bool copy_in_kernel(struct pd_output *output, const struct pd_source *source,
			   struct pd_extent *extent)
{
	if (!pd_output_flush(output))
		return false;
	while (extent->size && !output->copies_by_hand) {
		off_t from = (off_t)extent->offset;
		off_t to = (off_t)(output->start + output->written);
		size_t wanted = PD_MIN(extent->size, STEP_SIZE - output->written % STEP_SIZE);
		ssize_t copied = TEMP_FAILURE_RETRY(
			copy_file_range(source->fd, &from, output->fd, &to, wanted, 0));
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
	free(output->pending.items);
	free(output->window.items);
}
