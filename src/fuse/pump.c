#include "fuse/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

enum {
	HEADER_SIZE = 104,
	PIECE_SIZE = 64 << 10
};

static bool is_standard_input(const char *name)
{
	return strcmp(name, "-") == 0;
}

bool pfs_is_pipe(const char *name)
{
	struct stat status;
	return (is_standard_input(name) ? fstat(STDIN_FILENO, &status) : stat(name, &status)) ==
		       0 &&
	       !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static void close_and_clear(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/** A file that nobody has open for writing is a finished recording. */
static bool end(struct pfs_pump *pump, int failure)
{
	pump->failure = failure;
	close_and_clear(&pump->input);
	close_and_clear(&pump->output);
	return false;
}

/** Waits for more, and copies it. False at the end. */
static bool copy_piece(struct pfs_pump *pump)
{
	struct pollfd events[] = { { pump->input, POLLIN }, { pump->stop, POLLIN } };
	char piece[PIECE_SIZE];
	if (TEMP_FAILURE_RETRY(poll(events, 2, -1)) < 0)
		return end(pump, errno);
	ssize_t size = events[1].revents ? 0 : read(pump->input, piece, sizeof(piece));
	if (size == 0)
		return end(pump, 0);
	if (size < 0)
		return errno == EINTR || errno == EAGAIN || end(pump, errno);
	for (ssize_t done = 0, put; done < size; done += put) {
		put = TEMP_FAILURE_RETRY(write(pump->output, piece + done, (size_t)(size - done)));
		if (put < 0)
			return end(pump, errno);
	}
	return true;
}

/** Returns a descriptor for reading it. */
static int create_copy(struct pfs_pump *pump)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/perffs-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	pump->output = mkostemp(path, O_CLOEXEC);
	if (pump->output < 0)
		return -1;
	int copy = open(path, O_RDONLY | O_CLOEXEC);
	unlink(path);
	return copy;
}

struct pd_capture *pfs_pump_open(struct pfs_pump *pump, const char *name,
				 const struct pd_options *options, struct pd_job *job)
{
	pump->input = is_standard_input(name) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					      : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (pump->input < 0 || (pump->stop = eventfd(0, EFD_CLOEXEC)) < 0) {
		pfs_fail(job, PD_IO, "cannot open: %s", strerror(errno));
		return NULL;
	}
	int copy = create_copy(pump);
	if (copy < 0)
		end(pump, errno);
	while (copy >= 0 && lseek(copy, 0, SEEK_END) < HEADER_SIZE && copy_piece(pump))
		continue;
	struct pd_capture *capture =
		pfs_pump_check(pump, job) ? pd_open_fd(copy, options, job) : NULL;
	close_and_clear(&copy);
	return capture;
}

bool pfs_pump_check(const struct pfs_pump *pump, struct pd_job *job)
{
	int failure = pump->failure;
	return !failure ||
	       pfs_fail(job, PD_IO, "cannot copy the pipe to a temporary file (see TMPDIR): %s",
			strerror(failure));
}

static void *copy_rest(void *pump)
{
	while (copy_piece(pump))
		continue;
	return NULL;
}

void pfs_pump_start(struct pfs_pump *pump)
{
	if (pump->input < 0)
		return;
	int failure = pthread_create(&pump->thread, NULL, copy_rest, pump);
	pump->started = !failure;
	if (failure)
		end(pump, failure);
}

void pfs_pump_deinit(struct pfs_pump *pump)
{
	if (pump->started) {
		eventfd_write(pump->stop, 1);
		pthread_join(pump->thread, NULL);
	}
	end(pump, 0);
	close_and_clear(&pump->stop);
}
