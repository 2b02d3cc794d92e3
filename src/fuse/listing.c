#include "fuse/listing.h"

#include <errno.h>
#include <string.h>

#include "cli/message.h"

struct listing {
	fuse_req_t request;
	struct pfs_handle handle;
	struct pd_job job;
};

static bool add_entry(struct listing *listing, const char *name, const struct pfs_inode *inode)
{
	struct pfs_text *entries = &listing->handle.text;
	struct stat status = { .st_ino = pfs_public_number(inode), .st_mode = S_IFREG };
	if (inode->kind == PFS_DIRECTORY || inode->kind == PFS_LINK)
		status.st_mode = inode->kind == PFS_LINK ? S_IFLNK : S_IFDIR;
	size_t start = entries->size;
	size_t size = fuse_add_direntry(listing->request, NULL, 0, name, NULL, 0);
	if (!pfs_text_resize(entries, start + size))
		return pfs_fail_memory(&listing->job);
	fuse_add_direntry(listing->request, entries->data + start, size, name, &status,
			  (off_t)entries->size);
	return true;
}

static bool add_node(void *context, struct pd_node *node)
{
	struct listing *listing = context;
	char path[PATH_MAX];
	pfs_join(path, listing->handle.inode->path, pd_node_name(node));
	struct pfs_inode inode = { pfs_kind_of(node), path };
	if (inode.kind == PFS_WRITABLE &&
	    pfs_is_hidden(&pfs_filesystem_of(listing->request)->hidden, path,
			  listing->handle.opener))
		return true;
	return add_entry(listing, pd_node_name(node), &inode);
}

static bool add_scratch_file(void *context, const char *name, uint64_t id)
{
	return add_entry(context, name, &(struct pfs_inode){ PFS_SCRATCH, "", id });
}

static bool add_dots(struct listing *listing)
{
	const char *path = listing->handle.inode->path;
	char parent[PATH_MAX];
	snprintf(parent, sizeof(parent), "%.*s", (int)((strrchr(path, '/') ?: path) - path), path);
	return add_entry(listing, ".", listing->handle.inode) &&
	       add_entry(listing, "..", &(struct pfs_inode){ PFS_DIRECTORY, parent });
}

static bool fill(struct listing *listing, bool is_root)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(listing->request);
	if (!pfs_catch_up(&filesystem->follower, &listing->job))
		return false;
	struct pfs_version *version = pfs_current(&filesystem->saver.versions);
	struct pd_node *directory = pfs_find(version, listing->handle.inode->path, &listing->job);
	if (directory && add_dots(listing) &&
	    pd_list(directory, add_node, listing, &listing->job) && is_root)
		pfs_scratch_list(&filesystem->scratch, add_scratch_file, listing);
	pfs_release(version);
	return !pfs_failed(&listing->job);
}

void pfs_on_opendir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pfs_handles *handles = &pfs_filesystem_of(request)->handles;
	struct pfs_inode *inode = pfs_hold_for(request, number);
	if (!inode)
		return;
	struct listing listing = { request,
				   { inode, pfs_thread_of(request) },
				   pfs_job_for(request) };
	if (!fill(&listing, number == FUSE_ROOT_ID)) {
		fuse_reply_err(request, pfs_read_failure(request, inode->path, &listing.job.error));
		pfs_handle_deinit(&listing.handle);
		return;
	}
	struct pfs_handle *handle = pfs_handle_add(handles, &listing.handle);
	info->fh = (uintptr_t)handle;
	if (!handle)
		fuse_reply_err(request, ENOMEM);
	else if (fuse_reply_open(request, info) != 0)
		pfs_handle_close(handles, handle);
}
