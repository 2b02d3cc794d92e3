#include "fuse/names.h"

#include <errno.h>

#include "cli/message.h"
#include "fuse/attributes.h"
#include "fuse/files.h"

enum role {
	FIXED,	  /* Part of the tree, or outside the root. */
	WRITABLE, /* buildids or filenames, even while it is hidden. */
	FREE	  /* A scratch file has the name, or may take it. */
};

static enum role role_of(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	if (parent != FUSE_ROOT_ID)
		return FIXED;
	struct pd_job job = pfs_job_for(request);
	struct pfs_version *version = pfs_current(&pfs_filesystem_of(request)->saver.versions);
	struct pd_node *node = pfs_find(version, name, &job);
	bool writable = node && pd_node_is_writable(node);
	pfs_release(version);
	if (writable)
		return WRITABLE;
	return job.error.cause == PD_NOT_FOUND ? FREE : FIXED;
}

/* sed and its like have the file open for reading by the time they create its replacement. */
static int create_scratch_file(fuse_req_t request, const char *name, uint64_t *id)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	pid_t thread = pfs_thread_of(request);
	struct pfs_origin origin = {
		pfs_process_of(thread),
		pfs_serial_being_edited(&filesystem->handles, thread,
					pfs_current_serial(&filesystem->saver.versions)),
	};
	return pfs_scratch_create(&filesystem->scratch, name, &(struct pfs_text){ 0 }, origin, id);
}

static int create_inode(fuse_req_t request, fuse_ino_t parent, const char *name,
			struct fuse_entry_param *entry)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	enum role role = role_of(request, parent, name);
	if (role == FIXED || pfs_is_own_thread(pfs_thread_of(request)))
		return EACCES;
	if (role == WRITABLE) {
		pfs_unhide(&filesystem->hidden, name, pfs_thread_of(request));
		struct pfs_inode model = { PFS_WRITABLE, name,
					   pfs_current_serial(&filesystem->saver.versions) };
		return pfs_make_entry(request, &model, entry);
	}
	struct pfs_inode model = { PFS_SCRATCH, "" };
	return create_scratch_file(request, name, &model.serial)
		       ?: pfs_make_entry(request, &model, entry);
}

void pfs_on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
		   struct fuse_file_info *info)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct fuse_entry_param entry;
	int failure = create_inode(request, parent, name, &entry);
	if (failure) {
		fuse_reply_err(request, failure);
		return;
	}
	/* To its creator the file is new, and so empty. */
	info->flags |= O_TRUNC;
	entry.attr.st_size = 0;
	failure = pfs_open_file(request, entry.ino, info);
	if (failure)
		fuse_reply_err(request, failure);
	else if (fuse_reply_create(request, &entry, info) != 0)
		pfs_close_file(filesystem, pfs_handle_of(info));
	else
		return;
	pfs_forget(&filesystem->inodes, entry.ino, 1);
}

void pfs_on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct pfs_scratch *scratch = &pfs_filesystem_of(request)->scratch;
	enum role role = role_of(request, parent, name);
	uint64_t id = role == FREE ? pfs_scratch_find(scratch, name) : 0;
	if (role == WRITABLE)
		pfs_hide(&pfs_filesystem_of(request)->hidden, name, pfs_thread_of(request));
	else if (id)
		pfs_scratch_remove(scratch, id, false);
	fuse_reply_err(request, role == WRITABLE || id ? 0 : EPERM);
}

/** An editor's backup: the new name gets a copy. */
static int rename_away(fuse_req_t request, const char *name, const char *new_name)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct pd_job job = pfs_job_for(request);
	struct pfs_version *version = pfs_current(&filesystem->saver.versions);
	struct pfs_origin origin = { pfs_process_of(pfs_thread_of(request)), version->serial };
	struct pd_node *node = pfs_find(version, name, &job);
	struct pfs_text text = { 0 };
	uint64_t id;
	int failure =
		node && pfs_text_load(&text, node, &job)
			? pfs_scratch_create(&filesystem->scratch, new_name, &text, origin, &id)
			: pfs_read_failure(request, name, &job.error);
	if (!failure)
		pfs_hide(&filesystem->hidden, name, pfs_thread_of(request));
	pfs_text_deinit(&text);
	pfs_release(version);
	return failure;
}

static int save_text(fuse_req_t request, uint64_t id, const char *name, const struct pfs_text *text)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct pd_job job = pfs_job_for(request);
	struct pfs_origin origin;
	struct pfs_stamp stamp;
	if (pfs_scratch_origin(&filesystem->scratch, id, &origin) ||
	    pfs_scratch_stamp(&filesystem->scratch, id, &stamp))
		return ENOENT;
	/*
	 * An editor expects its file to keep its time through the rename. Whoever moves another's
	 * file here, such as an old backup, means to overwrite whatever has been saved since.
	 */
	bool own = pfs_same_process(origin.creator, pfs_process_of(pfs_thread_of(request)));
	return pfs_save_text(&filesystem->saver, name, text, own ? origin.seen : 0,
			     own ? stamp.time : pfs_now(), &job);
}

static int save_scratch_file(fuse_req_t request, uint64_t id, const char *name)
{
	struct pfs_scratch *scratch = &pfs_filesystem_of(request)->scratch;
	struct pfs_text text = { 0 };
	int failure = pfs_scratch_read(scratch, id, 0, PD_MAX_SAVED_TEXT + 1, &text)
			      ?: save_text(request, id, name, &text);
	if (!failure) {
		pfs_scratch_remove(scratch, id, true);
		pfs_unhide(&pfs_filesystem_of(request)->hidden, name, pfs_thread_of(request));
	}
	pfs_text_deinit(&text);
	return failure;
}

void pfs_on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
		   const char *new_name, unsigned flags)
{
	struct pfs_scratch *scratch = &pfs_filesystem_of(request)->scratch;
	enum role from = role_of(request, parent, name);
	enum role to = role_of(request, new_parent, new_name);
	uint64_t id = from == FREE ? pfs_scratch_find(scratch, name) : 0;
	int failure = EPERM;
	/* The kernel has seen to RENAME_NOREPLACE. */
	if (flags & ~(unsigned)RENAME_NOREPLACE)
		failure = EINVAL;
	else if (from == WRITABLE && to == FREE)
		failure = rename_away(request, name, new_name);
	else if (id && to == WRITABLE)
		failure = save_scratch_file(request, id, new_name);
	else if (id && to == FREE)
		failure = pfs_scratch_rename(scratch, id, new_name);
	fuse_reply_err(request, failure);
}

void pfs_on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
	fuse_reply_err(request, EPERM);
}

void pfs_on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	fuse_reply_err(request, EPERM);
}

void pfs_on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
	fuse_reply_err(request, EPERM);
}

void pfs_on_link(fuse_req_t request, fuse_ino_t number, fuse_ino_t parent, const char *name)
{
	fuse_reply_err(request, EPERM);
}
