/* Writing an edited capture to a descriptor or to memory. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/spool.h"
#include "rewrite/rewrite.h"
#include "rewrite/save/disk.h"
#include "rewrite/save/verify.h"

enum {
	SEND_SIZE = 256 << 10,
	POLL_MILLISECONDS = 50
};

static bool write_whole(struct pd_edits *edits, struct pd_output *output)
{
	struct pd_error *err = &output->job->error;
	if (edits->capture->header.form == PD_FORM_DIRECTORY)
		return pd_fail(
			err, PD_UNSUPPORTED, PD_NO_OFFSET,
			"a directory capture is several files, so it can only be saved to a path");
	return pd_check_intact(edits->capture, err) && pd_rewrite_part(edits, 0, output) &&
	       pd_check_intact(edits->capture, err);
}

/** Closes the result, which is NULL if it could not be opened. */
static bool verify_result(struct pd_edits *edits, struct pd_capture *result, struct pd_job *job)
{
	bool ok = result && pd_verify_edits(edits, result, job);
	pd_close(result);
	return ok;
}

static bool send_bytes(int fd, struct pd_bytes bytes, struct pd_job *job)
{
	for (size_t done = 0; done < bytes.size && pd_keep_going(job);) {
		ssize_t put = write(fd, bytes.data + done, bytes.size - done);
		if (put >= 0)
			done += (size_t)put;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, POLL_MILLISECONDS);
		else if (errno != EINTR)
			pd_fail_errno(&job->error, "cannot write the new capture");
	}
	return !pd_failed(&job->error);
}

/** Through a temporary file: the header is patched last, and the result may have to be verified. */
static bool write_to_stream(struct pd_edits *edits, int fd, struct pd_job *job)
{
	PD_CLEANUP(pd_spool_deinit) struct pd_spool spool = { 0 };
	if (!pd_spool_extend(&spool, 1, &job->error))
		return false;
	PD_CLEANUP(pd_output_deinit) struct pd_output output = { job, spool.source.fd };
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	bool ok = write_whole(edits, &output) &&
		  (!pd_needs_verifying(edits) ||
		   verify_result(edits, pd_open_fd(spool.source.fd, NULL, job), job));
	uint64_t size = pd_output_size(&output);
	for (uint64_t at = 0; ok && at < size; at += buffer.count) {
		struct pd_extent some = { at, PD_MIN(size - at, SEND_SIZE) };
		ok = pd_source_load(&spool.source, some, &buffer, &job->error) &&
		     send_bytes(fd, pd_buffer_bytes(&buffer), job);
	}
	return ok;
}

bool pd_write_fd(struct pd_edits *edits, int fd, struct pd_job *job)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return pd_fail_errno(&job->error, "cannot write the new capture");
	if (pd_same_file(&status, &edits->capture->parts.items[0].status))
		return pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET,
			       "a capture cannot be written over itself; save it instead");
	off_t start = lseek(fd, 0, SEEK_CUR);
	if (start < 0 || !S_ISREG(status.st_mode) || fcntl(fd, F_GETFL) & O_APPEND ||
	    pd_needs_verifying(edits))
		return write_to_stream(edits, fd, job);
	struct pd_output output = { job, fd, (uint64_t)start };
	bool ok = write_whole(edits, &output);
	if (ok && lseek(fd, (off_t)pd_output_size(&output), SEEK_CUR) < 0)
		ok = pd_fail_errno(&job->error, "cannot seek in the new capture");
	pd_output_deinit(&output);
	return ok;
}

bool pd_write_memory(struct pd_edits *edits, void **data, size_t *size, struct pd_job *job)
{
	struct pd_output output = { job, -1 };
	bool ok = write_whole(edits, &output) &&
		  (!pd_needs_verifying(edits) ||
		   verify_result(
			   edits,
			   pd_open_memory(output.pending.items, output.pending.count, NULL, job),
			   job));
	*data = ok ? output.pending.items : NULL;
	*size = ok ? output.pending.count : 0;
	if (ok)
		output.pending.items = NULL;
	pd_output_deinit(&output);
	return ok;
}
