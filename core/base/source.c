#include "base/source.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"

enum {
	PIECE_SIZE = 64,
	HASHED_SIZE = 64 * PIECE_SIZE
};

bool pd_fail_changed(struct pd_error *err)
{
	return pd_fail(err, PD_CHANGED, PD_NO_OFFSET,
		       "the file has been overwritten since it was opened; open it again");
}

static bool read_unchecked(const struct pd_source *source, uint64_t offset, void *data, size_t size,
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

/** perf writes its features behind a hole, and then their table into it. */
static uint64_t find_holes(const uint8_t *bytes, size_t size)
{
	uint64_t holes = 0;
	for (size_t piece = 0; piece < size / PIECE_SIZE; piece++) {
		if (pd_all_zero((struct pd_bytes){ bytes + piece * PIECE_SIZE, PIECE_SIZE }))
			holes |= PD_BIT(piece);
	}
	/* With the pieces in which one may begin or end. */
	return holes | holes << 1 | holes >> 1 | (size == HASHED_SIZE ? 1 | PD_BIT(63) : 0);
}

/** Fills in the hash and, the first time, the holes. */
static bool hash_ends(const struct pd_source *source, struct pd_fingerprint *print, bool first_time,
		      struct pd_error *err)
{
	size_t size = PD_MIN(print->extent.size, HASHED_SIZE);
	print->hash = 0;
	for (size_t end = 0; end < 2; end++) {
		uint8_t bytes[HASHED_SIZE];
		uint64_t offset = print->extent.offset + end * (print->extent.size - size);
		if (!read_unchecked(source, offset, bytes, size, err))
			return false;
		if (first_time)
			print->holes[end] = find_holes(bytes, size);
		for (size_t at = 0; at < HASHED_SIZE; at += PIECE_SIZE) {
			if (print->holes[end] & PD_BIT(at / PIECE_SIZE))
				memset(bytes + at, 0, PIECE_SIZE);
		}
		print->hash = pd_hash((struct pd_bytes){ bytes, size }, print->hash);
	}
	return true;
}

bool pd_source_watch(struct pd_source *source, struct pd_extent extent, struct timespec modified,
		     struct pd_error *err)
{
	source->fingerprint = (struct pd_fingerprint){ extent, .modified = modified };
	return hash_ends(source, &source->fingerprint, true, err);
}

static bool check_fingerprint(const struct pd_source *source, struct pd_error *err)
{
	const struct pd_fingerprint *old = &source->fingerprint;
	struct stat now;
	if (fstat(source->fd, &now) != 0)
		return pd_fail_errno(err, "cannot look at the file");
	if ((uint64_t)now.st_size == source->size && now.st_mtim.tv_sec == old->modified.tv_sec &&
	    now.st_mtim.tv_nsec == old->modified.tv_nsec)
		return true;
	struct pd_fingerprint print = *old;
	return hash_ends(source, &print, false, err) &&
	       (print.hash == old->hash || pd_fail_changed(err));
}

/* The check comes last, so that it sees any change that the read has seen. */
bool pd_source_read(const struct pd_source *source, uint64_t offset, void *data, size_t size,
		    struct pd_error *err)
{
	return read_unchecked(source, offset, data, size, err) &&
	       (source->fingerprint.extent.size == 0 || check_fingerprint(source, err));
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
