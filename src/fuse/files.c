#include "fuse/files.h"

#include <errno.h>

#include "cli/message.h"

static int open_view(fuse_req_t request, struct pfs_handle *handle)
{
	struct pd_job job = pfs_job_for(request);
	handle->version = pfs_version_of(request, handle->inode);
	struct pd_node *node = pfs_find(handle->version, handle->inode->path, &job);
	handle->file = node ? pd_file_open(node, &job) : NULL;
	return handle->file ? 0 : pfs_read_failure(request, handle->inode->path, &job.error);
}

static int open_growing(fuse_req_t request, struct pfs_handle *handle)
{
	struct pd_job job = pfs_job_for(request);
	const char *path = handle->inode->path;
	handle->growing = pfs_growing_open(&pfs_filesystem_of(request)->follower, path, &job);
	return handle->growing ? 0 : pfs_read_failure(request, path, &job.error);
}

static int fill_handle(fuse_req_t request, struct pfs_handle *handle, int flags)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	const struct pfs_inode *inode = handle->inode;
	struct pd_job job = pfs_job_for(request);
	bool writing = (flags & O_ACCMODE) != O_RDONLY;
	if (inode->kind == PFS_SCRATCH)
		return flags & O_TRUNC
			       ? pfs_scratch_truncate(&filesystem->scratch, inode->serial, 0)
			       : 0;
	if (writing && inode->kind == PFS_WRITABLE)
		return pfs_draft_create(&filesystem->saver, inode->path, flags, handle->opener,
					&handle->draft, &job);
	if (writing)
		return EACCES;
	if (inode->kind == PFS_REPORT)
		return pfs_last_save_copy(&filesystem->saver.last_save, &handle->text) ? 0 : ENOMEM;
	return (inode->kind == PFS_GROWING ? open_growing : open_view)(request, handle);
}

int pfs_open_file(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct pfs_inode *inode = pfs_hold(&filesystem->inodes, number);
	if (!inode)
		return ESTALE;
	struct pfs_handle model = { inode, pfs_thread_of(request) };
	int failure = fill_handle(request, &model, info->flags);
	if (failure) {
		pfs_handle_deinit(&model);
		return failure;
	}
	struct pfs_handle *handle = pfs_handle_add(&filesystem->handles, &model);
	if (!handle)
		return ENOMEM;
	if (inode->kind == PFS_SCRATCH && pfs_scratch_open(&filesystem->scratch, inode->serial)) {
		pfs_handle_close(&filesystem->handles, handle);
		return ENOENT;
	}
	info->fh = (uintptr_t)handle;
	/* Twice as fast as the page cache, and reads do not depend on a known size. */
	info->direct_io = !pfs_is_mappable(inode);
	info->noflush = !handle->draft;
	return 0;
}

void pfs_close_file(struct pfs_filesystem *filesystem, struct pfs_handle *handle)
{
	if (handle->inode->kind == PFS_SCRATCH)
		pfs_scratch_close(&filesystem->scratch, handle->inode->serial);
	pfs_handle_close(&filesystem->handles, handle);
}

void pfs_on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	int failure = pfs_open_file(request, number, info);
	if (failure)
		fuse_reply_err(request, failure);
	else if (fuse_reply_open(request, info) != 0)
		pfs_close_file(filesystem, pfs_handle_of(info));
}

static void reply_spans(void *context, const struct iovec *spans, size_t count)
{
	fuse_reply_iov(context, spans, (int)count);
}

static int copy_bytes(fuse_req_t request, struct pfs_handle *handle, uint64_t offset, size_t size,
		      struct pfs_text *copy)
{
	if (handle->inode->kind == PFS_SCRATCH)
		return pfs_scratch_read(&pfs_filesystem_of(request)->scratch, handle->inode->serial,
					offset, size, copy);
	if (handle->draft)
		return pfs_draft_read(handle->draft, offset, size, copy) ? 0 : ENOMEM;
	return pfs_text_slice(&handle->text, offset, size, copy) ? 0 : ENOMEM;
}

/* Also answers READDIR: the kernel drops an entry that is cut off, and asks again from there. */
void pfs_on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
		 struct fuse_file_info *info)
{
	struct pfs_handle *handle = pfs_handle_of(info);
	if (handle->file || handle->growing) {
		struct pd_job job = pfs_job_for(request);
		bool ok = handle->file ? pd_file_read_spans(handle->file, (uint64_t)offset, size,
							    reply_spans, request, &job)
				       : pfs_growing_read(handle->growing, (uint64_t)offset, size,
							  reply_spans, request, &job);
		if (!ok)
			fuse_reply_err(request,
				       pfs_read_failure(request, handle->inode->path, &job.error));
		return;
	}
	struct pfs_text copy = { 0 };
	int failure = copy_bytes(request, handle, (uint64_t)offset, size, &copy);
	if (failure)
		fuse_reply_err(request, failure);
	else
		fuse_reply_buf(request, copy.data, copy.size);
	pfs_text_deinit(&copy);
}

void pfs_on_write(fuse_req_t request, fuse_ino_t number, const char *data, size_t size,
		  off_t offset, struct fuse_file_info *info)
{
	struct pfs_handle *handle = pfs_handle_of(info);
	struct pd_job job = pfs_job_for(request);
	/* The kernel appends at the last size that it was told, which may be a provisional one. */
	uint64_t at = info->flags & O_APPEND ? PFS_APPEND : (uint64_t)offset;
	int failure;
	if (handle->draft)
		failure = pfs_draft_write(handle->draft, at, data, size, pfs_thread_of(request),
					  &job);
	else
		failure = pfs_scratch_write(&pfs_filesystem_of(request)->scratch,
					    handle->inode->serial, at, data, size);
	if (failure)
		fuse_reply_err(request, failure);
	else
		fuse_reply_write(request, size);
}

void pfs_on_flush(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	const struct pfs_handle *handle = pfs_handle_of(info);
	if (!handle->draft) {
		fuse_reply_err(request, 0);
		return;
	}
	struct pd_job job = pfs_job_for(request);
	struct pfs_closing closing = {
		pfs_thread_of(request),
		{ filesystem->device, pfs_public_number(handle->inode) },
		pfs_count_sibling_drafts(&filesystem->handles, handle),
	};
	fuse_reply_err(request, pfs_draft_flush(handle->draft, &closing, &job));
}

void pfs_on_fsync(fuse_req_t request, fuse_ino_t number, int only_data, struct fuse_file_info *info)
{
	struct pfs_draft *draft = pfs_handle_of(info)->draft;
	struct pd_job job = pfs_job_for(request);
	fuse_reply_err(request, draft ? pfs_draft_sync(draft, &job) : 0);
}

void pfs_on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pfs_handle *handle = pfs_handle_of(info);
	if (handle->draft)
		pfs_draft_release(handle->draft);
	pfs_close_file(pfs_filesystem_of(request), handle);
	fuse_reply_err(request, 0);
}
