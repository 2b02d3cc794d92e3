#include "symbols/whole_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	READ_SIZE = 64 << 10,
};

static bool read_to_end(int fd, size_t limit, pd_buffer *buffer, struct pd_job *job)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || (uint64_t)status.st_size > limit)
		return false;
	if (!pd_reserve(buffer, (size_t)status.st_size + READ_SIZE, &job->error))
		return false;
	pd_prefault(buffer->items, (size_t)status.st_size);
	while (buffer->count <= limit && pd_keep_going(job) &&
	       pd_reserve(buffer, buffer->count + READ_SIZE, &job->error)) {
		ssize_t size =
			read(fd, buffer->items + buffer->count, buffer->capacity - buffer->count);
		if (size == 0)
			return true;
		if (size < 0 && errno != EINTR)
			return false;
		buffer->count += (size_t)PD_MAX(size, 0);
	}
	return false;
}

bool pd_read_and_close(int fd, size_t limit, pd_buffer *buffer, struct pd_job *job)
{
	if (fd < 0)
		return !pd_failed(&job->error);
	if (!read_to_end(fd, limit, buffer, job))
		buffer->count = 0;
	close(fd);
	return !pd_failed(&job->error);
}
