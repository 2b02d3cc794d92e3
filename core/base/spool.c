#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool create_file(struct pd_spool *spool, struct pd_error *err)
{
	const char *folder = secure_getenv("TMPDIR");
	if (!folder || !*folder)
		folder = "/tmp";
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/perffs-XXXXXX", folder);
	spool->source.fd = mkostemp(path, O_CLOEXEC);
	if (spool->source.fd < 0)
		return pd_fail_errno(err, "cannot create a temporary file in %s (see TMPDIR)",
				     folder);
	unlink(path);
	spool->has_file = true;
	return true;
}

bool pd_spool_extend(struct pd_spool *spool, uint64_t size, struct pd_error *err)
{
	struct pd_source *source = &spool->source;
	if (spool->memory_limit && !source->memory) {
		/* Pages that are never written cost nothing. */
		source->memory = malloc(spool->memory_limit);
		if (!source->memory)
			return pd_fail_memory(err);
		source->file_start = spool->memory_limit;
	}
	if (source->size + size > spool->memory_limit && !spool->has_file &&
	    !create_file(spool, err))
		return false;
	source->size += size;
	return true;
}

bool pd_spool_write(const struct pd_spool *spool, uint64_t offset, const void *data, size_t size,
		    struct pd_error *err)
{
	const struct pd_source *source = &spool->source;
	size_t done = pd_size_before_file(source, offset, size);
	if (done) {
		uint8_t *place = (uint8_t *)source->memory + offset;
		pd_prefault(place, done);
		memcpy(place, data, done);
	}
	while (done < size) {
		ssize_t put = TEMP_FAILURE_RETRY(
			pwrite(source->fd, (const uint8_t *)data + done, size - done,
			       (off_t)(offset + done - source->file_start)));
		if (put < 0)
			return pd_fail_errno(err, "cannot write a temporary file (see TMPDIR)");
		done += (size_t)put;
	}
	return true;
}

bool pd_spool_append(struct pd_spool *spool, const void *data, size_t size, struct pd_error *err)
{
	uint64_t end = spool->source.size;
	if (pd_spool_extend(spool, size, err) && pd_spool_write(spool, end, data, size, err))
		return true;
	spool->source.size = end;
	return false;
}

void pd_spool_deinit(struct pd_spool *spool)
{
	if (spool->has_file)
		close(spool->source.fd);
	free((void *)spool->source.memory);
	*spool = (struct pd_spool){ spool->memory_limit };
}
