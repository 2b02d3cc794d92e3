/*
 * The kernel may cache no entry and no attribute. That is what makes a save visible at once:
 * telling the kernel to drop its cache from inside a request can deadlock.
 */
#include "fuse/attributes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

/*
 * What LOOKUP says while a size is unknown, since a slow LOOKUP would block its whole directory.
 * stat goes on to GETATTR, which waits. Size 0 would break sendfile.
 */
#define PROVISIONAL_SIZE (UINT64_C(1) << 50)

/* cat, cp and others read this much at a time, and each read is two switches between processes. */
enum {
	PREFERRED_READ = 1 << 20
};

static mode_t mode_of(const struct pfs_filesystem *filesystem, enum pfs_kind kind)
{
	mode_t read = filesystem->permissions.read;
	if (kind == PFS_LINK)
		return S_IFLNK | 0777;
	/* Writable, so that a copy of the tree can be filled and removed. */
	if (kind == PFS_DIRECTORY)
		return S_IFDIR | read | read >> 2 | S_IWUSR;
	bool writable = !filesystem->read_only && (kind == PFS_WRITABLE || kind == PFS_SCRATCH);
	return S_IFREG | read | (writable ? S_IWUSR : 0);
}

/** The page cache reads nothing past the size, so a file that is open through it needs its own. */
static bool is_sized_lazily(struct pfs_filesystem *filesystem, const struct pfs_inode *inode)
{
	if (!filesystem->lazy_sizes || !pfs_is_mappable(inode))
		return filesystem->lazy_sizes;
	struct pfs_version *version = pfs_version_being_read(&filesystem->handles, inode);
	bool is_open = version;
	pfs_release(version);
	return !is_open;
}

static bool measure(struct pd_node *node, bool lazily, bool wait, uint64_t *size,
		    struct pd_job *job)
{
	if (lazily && pd_node_needs_pass(node))
		*size = 0;
	else if (wait || pd_node_size_is_known(node))
		return pd_node_size(node, size, job);
	else
		*size = PROVISIONAL_SIZE;
	return true;
}

static int stamp_from_capture(fuse_req_t request, const struct pfs_inode *inode, bool wait,
			      struct pfs_stamp *stamp)
{
	struct pd_job job = pfs_job_for(request);
	if (wait && inode->kind == PFS_GROWING &&
	    !pfs_catch_up(&pfs_filesystem_of(request)->follower, &job))
		return pfs_read_failure(request, inode->path, &job.error);
	struct pfs_version *version = pfs_version_of(request, inode);
	stamp->time = version->time;
	struct pd_node *node = NULL;
	if (inode->kind != PFS_DIRECTORY)
		node = pfs_find(version, inode->path, &job);
	if (node)
		measure(node, is_sized_lazily(pfs_filesystem_of(request), inode), wait,
			&stamp->size, &job);
	pfs_release(version);
	return pfs_failed(&job) ? pfs_read_failure(request, inode->path, &job.error) : 0;
}

static int stamp_of(fuse_req_t request, const struct pfs_inode *inode, bool wait,
		    struct pfs_stamp *stamp)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	if (inode->kind == PFS_SCRATCH)
		return pfs_scratch_stamp(&filesystem->scratch, inode->serial, stamp);
	uint64_t size;
	bool private = pfs_private_size(&filesystem->handles, inode, pfs_thread_of(request), &size);
	int failure = 0;
	if (inode->kind == PFS_REPORT)
		*stamp = pfs_last_save_stamp(&filesystem->saver.last_save);
	else
		failure = stamp_from_capture(request, inode, wait && !private, stamp);
	if (private)
		stamp->size = size;
	return failure;
}

static int status_of(fuse_req_t request, const struct pfs_inode *inode, bool wait,
		     struct stat *status)
{
	const struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct pfs_stamp stamp = { 0 };
	int failure = stamp_of(request, inode, wait, &stamp);
	*status = (struct stat){
		.st_ino = pfs_public_number(inode),
		.st_mode = mode_of(filesystem, inode->kind),
		.st_nlink = 1, /* For a directory, this tells find not to count on it. */
		.st_uid = filesystem->permissions.user,
		.st_gid = filesystem->permissions.group,
		.st_size = (off_t)stamp.size,
		/* With fewer blocks than its size, cp and tar would take a file for sparse. */
		.st_blocks = (blkcnt_t)((stamp.size + 511) / 512),
		.st_blksize = PREFERRED_READ,
		.st_atim = stamp.time,
		.st_mtim = stamp.time,
		.st_ctim = stamp.time,
	};
	return failure;
}

int pfs_make_entry(fuse_req_t request, const struct pfs_inode *model,
		   struct fuse_entry_param *entry)
{
	*entry = (struct fuse_entry_param){ 0 };
	int failure = status_of(request, model, false, &entry->attr);
	if (failure)
		return failure;
	entry->ino = pfs_remember(&pfs_filesystem_of(request)->inodes, model);
	return entry->ino ? 0 : ENOMEM;
}

/** Completes a model that has its path. */
static int find_in_capture(fuse_req_t request, struct pfs_inode *model)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	struct pd_job job = pfs_job_for(request);
	if (!pfs_catch_up(&filesystem->follower, &job))
		return pfs_read_failure(request, model->path, &job.error);
	struct pfs_version *version = pfs_current(&filesystem->saver.versions);
	struct pd_node *node = pfs_find(version, model->path, &job);
	if (node)
		model->kind = pfs_kind_of(node);
	model->serial = model->kind == PFS_DIRECTORY ? 0 : version->serial;
	if (model->kind == PFS_GROWING)
		model->serial = version->series_serial;
	pfs_release(version);
	if (!node)
		return pfs_read_failure(request, model->path, &job.error);
	if (model->kind == PFS_REPORT)
		model->serial = pfs_last_save_stamp(&filesystem->saver.last_save).serial;
	bool hidden = model->kind == PFS_WRITABLE &&
		      pfs_is_hidden(&filesystem->hidden, model->path, pfs_thread_of(request));
	return hidden ? ENOENT : 0;
}

static int look_up(fuse_req_t request, const struct pfs_inode *parent, const char *name,
		   struct fuse_entry_param *entry)
{
	/* A capture may name a binary inside this mount, whose content would wait for itself. */
	if (pfs_is_own_thread(pfs_thread_of(request)))
		return ENOENT;
	if (strlen(name) > NAME_MAX)
		return ENAMETOOLONG;
	struct pfs_inode model = { PFS_SCRATCH, "" };
	if (parent->number == FUSE_ROOT_ID)
		model.serial = pfs_scratch_find(&pfs_filesystem_of(request)->scratch, name);
	if (model.serial)
		return pfs_make_entry(request, &model, entry);
	char path[PATH_MAX];
	if (!pfs_join(path, parent->path, name))
		return ENAMETOOLONG;
	model.path = path;
	return find_in_capture(request, &model) ?: pfs_make_entry(request, &model, entry);
}

void pfs_on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	PFS_AUTO_DROP struct pfs_inode *directory = pfs_hold_for(request, parent);
	if (!directory)
		return;
	struct pfs_inodes *inodes = &pfs_filesystem_of(request)->inodes;
	struct fuse_entry_param entry;
	int failure = look_up(request, directory, name, &entry);
	if (failure)
		fuse_reply_err(request, failure);
	else if (fuse_reply_entry(request, &entry) != 0)
		pfs_forget(inodes, entry.ino, 1);
}

void pfs_on_forget(fuse_req_t request, fuse_ino_t number, uint64_t lookups)
{
	pfs_forget(&pfs_filesystem_of(request)->inodes, number, lookups);
	fuse_reply_none(request);
}

static void reply_status(fuse_req_t request, int failure, const struct stat *status)
{
	if (failure)
		fuse_reply_err(request, failure);
	else
		fuse_reply_attr(request, status, 0);
}

void pfs_on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	PFS_AUTO_DROP struct pfs_inode *inode = pfs_hold_for(request, number);
	if (!inode)
		return;
	const struct pfs_draft *draft = info ? pfs_handle_of(info)->draft : NULL;
	struct stat status;
	int failure = status_of(request, inode, !draft, &status);
	if (draft)
		status.st_size = (off_t)pfs_draft_size(draft);
	reply_status(request, failure, &status);
}

static int truncate_file(fuse_req_t request, const struct pfs_inode *inode, uint64_t size,
			 const struct fuse_file_info *info)
{
	struct pd_job job = pfs_job_for(request);
	if (inode->kind == PFS_SCRATCH)
		return pfs_scratch_truncate(&pfs_filesystem_of(request)->scratch, inode->serial,
					    size);
	if (info && pfs_handle_of(info)->draft)
		return pfs_draft_truncate(pfs_handle_of(info)->draft, size, &job);
	/* By name there is no draft to cut. Emptying a file is no save, and so needs none. */
	return size == 0 ? 0 : EPERM;
}

/* Tools copy the owner, mode and times onto what they save; that succeeds and does nothing. */
void pfs_on_setattr(fuse_req_t request, fuse_ino_t number, struct stat *wanted, int which,
		    struct fuse_file_info *info)
{
	PFS_AUTO_DROP struct pfs_inode *inode = pfs_hold_for(request, number);
	if (!inode)
		return;
	struct stat status;
	int failure = 0;
	if (inode->kind != PFS_WRITABLE && inode->kind != PFS_SCRATCH && number != FUSE_ROOT_ID)
		failure = EPERM;
	else if (which & FUSE_SET_ATTR_SIZE)
		failure = truncate_file(request, inode, (uint64_t)wanted->st_size, info);
	reply_status(request, failure ?: status_of(request, inode, false, &status), &status);
}

/* Asked only where the kernel does not check modes itself, and so only by the owner. */
void pfs_on_access(fuse_req_t request, fuse_ino_t number, int mask)
{
	PFS_AUTO_DROP struct pfs_inode *inode = pfs_hold_for(request, number);
	if (!inode)
		return;
	enum pfs_kind kind = inode->kind;
	mode_t mode = mode_of(pfs_filesystem_of(request), kind);
	bool writable = kind == PFS_DIRECTORY ? number == FUSE_ROOT_ID : mode & S_IWUSR;
	bool denied = (mask & W_OK && !writable) || (mask & X_OK && !(mode & S_IXUSR));
	fuse_reply_err(request, denied ? EACCES : 0);
}

void pfs_on_readlink(fuse_req_t request, fuse_ino_t number)
{
	PFS_AUTO_DROP struct pfs_inode *inode = pfs_hold_for(request, number);
	if (!inode)
		return;
	struct pd_job job = pfs_job_for(request);
	struct pfs_version *version = pfs_version_of(request, inode);
	struct pd_node *node = pfs_find(version, inode->path, &job);
	struct pfs_text target = { 0 };
	if (node && pfs_text_load(&target, node, &job) &&
	    (pfs_text_append(&target, "", 1) || pfs_fail_memory(&job)))
		fuse_reply_readlink(request, target.data);
	else
		fuse_reply_err(request, pfs_read_failure(request, inode->path, &job.error));
	pfs_text_deinit(&target);
	pfs_release(version);
}
