#include "base/source.h"

#include <errno.h>
#include <unistd.h>

bool pd_source_read(const struct pd_source *source, uint64_t offset, void *data, size_t size,
		    struct pd_error *err)
{
	if (source->memory && !source->file_start) {
		if (!pd_source_holds(source, (struct pd_extent){ offset, size }))
			return pd_fail(err, PD_TRUNCATED, offset, "read past the capture's end");
		if (size)
			memcpy(data, source->memory + offset, size);
		return true;
	}
	size_t done = pd_size_before_file(source, offset, size);
	if (done && source->memory)
		memcpy(data, source->memory + offset, done);
	while (done < size) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(source->fd, (uint8_t *)data + done, size - done,
						 (off_t)(offset + done - source->file_start)));
		if (got < 0)
			return pd_fail_errno(err, "cannot read at offset %#" PRIx64, offset + done);
		if (got == 0)
			return pd_fail(err, PD_CHANGED, offset + done,
				       "the file has shrunk since it was opened; open it again");
		done += (size_t)got;
	}
	return true;
}

bool pd_source_load(const struct pd_source *source, struct pd_extent extent, pd_buffer *buffer,
		    struct pd_error *err)
{
	buffer->count = 0;
	if (extent.size > SIZE_MAX / 2)
		return pd_fail_memory(err);
	if (!pd_reserve(buffer, PD_MAX(extent.size, 1), err) ||
	    !pd_source_read(source, extent.offset, buffer->items, extent.size, err))
		return false;
	buffer->count = extent.size;
	return true;
}

void pd_source_deinit(struct pd_source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	*source = (struct pd_source){ .fd = -1 };
}
