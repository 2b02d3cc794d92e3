/* Opens the files that make up a capture. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/spool.h"
#include "format/capture.h"

enum {
	SPOOL_BYTES = 256 << 10,
	SNIFF_BYTES = 512,
	POLL_MILLISECONDS = 50
};

/** Reads until the buffer is full or the input ends. */
static bool fill(int fd, pd_buffer *buffer, size_t wanted, struct pd_job *job)
{
	buffer->count = 0;
	while (buffer->count < wanted && pd_keep_going(job)) {
		struct pollfd input = { .fd = fd, .events = POLLIN };
		if (poll(&input, 1, POLL_MILLISECONDS) <= 0)
			continue;
		ssize_t got = read(fd, buffer->items + buffer->count, wanted - buffer->count);
		if (got == 0)
			break;
		if (got > 0)
			buffer->count += (size_t)got;
		else if (errno != EINTR && errno != EAGAIN)
			pd_fail_errno(&job->error, "cannot read");
	}
	return !pd_failed(&job->error);
}

static bool spool(int fd, struct pd_source *source, struct pd_job *job)
{
	pd_buffer buffer = { 0 };
	bool ok = pd_reserve(&buffer, SPOOL_BYTES, &job->error) &&
		  fill(fd, &buffer, SNIFF_BYTES, job);
	/* Endless input that is no capture must not fill the disk first. */
	struct pd_bytes start = { buffer.items, buffer.count };
	if (ok && !pd_has_capture_magic(start))
		ok = pd_refuse_foreign(start, &job->error);
	struct pd_spool copy = { .source.fd = -1 };
	while (ok && buffer.count) {
		ok = pd_spool_append(&copy, buffer.items, buffer.count, &job->error) &&
		     fill(fd, &buffer, SPOOL_BYTES, job);
	}
	free(buffer.items);
	*source = copy.source;
	return ok;
}

static struct pd_part *add_part(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_part part = { .source.fd = -1 };
	if (!pd_push(&capture->parts, part, err))
		return NULL;
	return &capture->parts.items[capture->parts.count - 1];
}

bool pd_part_set_records(struct pd_part *part, struct pd_extent records, struct pd_error *err)
{
	part->records = records;
	return !S_ISREG(part->status.st_mode) ||
	       pd_source_watch(&part->source, records, part->status.st_mtim, err);
}

static bool add_member(struct pd_capture *capture, int directory, const char *name,
		       struct pd_error *err)
{
	struct pd_part *part = add_part(capture, err);
	if (!part)
		return false;
	snprintf(part->name, sizeof(part->name), "%.23s", name);
	part->source.fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (part->source.fd < 0 && errno == ENOENT)
		return pd_fail(err, PD_MALFORMED, PD_NO_OFFSET,
			       "not a perf.data capture: it is a directory with no file `%s`",
			       name);
	if (part->source.fd < 0 || fstat(part->source.fd, &part->status) != 0)
		return pd_fail_errno(err, "cannot open its file `%s`", name);
	if (!S_ISREG(part->status.st_mode))
		return pd_fail(err, PD_MALFORMED, PD_NO_OFFSET,
			       "not a perf.data capture: its `%s` is not a regular file", name);
	part->source.size = (uint64_t)part->status.st_size;
	/* The first has a header, which says where its records are. */
	return capture->parts.count == 1 ||
	       pd_part_set_records(part, (struct pd_extent){ 0, part->source.size }, err);
}

static int is_numbered_data(const struct dirent *entry)
{
	if (strncmp(entry->d_name, "data.", 5) != 0)
		return 0;
	size_t digits = strspn(entry->d_name + 5, "0123456789");
	return digits >= 1 && digits <= 10 && entry->d_name[5 + digits] == '\0';
}

static bool add_directory(struct pd_capture *capture, int directory, struct pd_error *err)
{
	capture->header.form = PD_FORM_DIRECTORY;
	if (!add_member(capture, directory, "data", err))
		return false;
	struct dirent **entries;
	int count = scandirat(directory, ".", &entries, is_numbered_data, versionsort);
	if (count < 0)
		return pd_fail_errno(err, "cannot list the directory");
	if (count >= PD_MAX_PARTS)
		pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "more data files than the limit of %d",
			PD_MAX_PARTS);
	for (int i = 0; i < count; i++) {
		if (!pd_failed(err))
			add_member(capture, directory, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return !pd_failed(err);
}

bool pd_container_add_fd(struct pd_capture *capture, int fd, struct pd_job *job)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return pd_fail_errno(&job->error, "cannot read");
	if (S_ISDIR(status.st_mode))
		return add_directory(capture, fd, &job->error);
	struct pd_part *part = add_part(capture, &job->error);
	if (!part)
		return false;
	part->status = status;
	if (!S_ISREG(status.st_mode))
		return spool(fd, &part->source, job);
	part->source.size = (uint64_t)status.st_size;
	part->source.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return part->source.fd >= 0 || pd_fail_errno(&job->error, "cannot open");
}

bool pd_container_share(struct pd_capture *capture, const struct pd_capture *other,
			struct pd_error *err)
{
	capture->header.form = other->header.form;
	memcpy(capture->backup_name, other->backup_name, sizeof(capture->backup_name));
	if (other->path && !(capture->path = strdup(other->path)))
		return pd_fail_memory(err);
	pd_each(model, &other->parts) {
		struct pd_part *part = add_part(capture, err);
		if (!part)
			return false;
		*part = *model;
		if (model->source.fd >= 0 &&
		    (part->source.fd = fcntl(model->source.fd, F_DUPFD_CLOEXEC, 0)) < 0)
			return pd_fail_errno(err, "cannot open");
	}
	return true;
}
