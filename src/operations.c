#include "operations.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

/*
 * What LOOKUP says while a size is unknown, since a slow LOOKUP would block its whole directory.
 * The answer expires at once, so stat goes on to GETATTR, which waits. Size 0 would break sendfile.
 */
#define PROVISIONAL_SIZE (INT64_C(1) << 50)

enum {
	ATTRIBUTE_SECONDS = 3600,
	PREFERRED_READ = 512 << 10
};

static struct pfs_filesystem *filesystem_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

static struct pd_node *node_of(fuse_req_t request, fuse_ino_t number)
{
	return pfs_node_of(&filesystem_of(request)->inodes, number);
}

static void *handle_of(const struct fuse_file_info *info)
{
	return (void *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_interrupted(void *context)
{
	return fuse_req_interrupted(context) ||
	       fuse_session_exited(filesystem_of(context)->session);
}

static struct pd_job job_for(fuse_req_t request)
{
	return (struct pd_job){ .cancelled = is_interrupted, .context = request };
}

static void reply_failure(fuse_req_t request, const struct pd_error *error)
{
	int number = EIO;
	if (error->cause == PD_NOT_FOUND)
		number = ENOENT;
	else if (error->cause == PD_CANCELLED)
		number = EINTR;
	else if (error->cause == PD_NO_MEMORY)
		number = ENOMEM;
	else if (error->cause == PD_CHANGED)
		number = ESTALE;
	if (number != ENOENT && number != EINTR)
		pfs_complain_of(filesystem_of(request)->name, NULL, error);
	fuse_reply_err(request, number);
}

static struct stat status_of(fuse_req_t request, struct pd_node *node)
{
	struct pfs_filesystem *filesystem = filesystem_of(request);
	mode_t read = filesystem->owner.st_mode;
	mode_t modes[] = {
		[PD_FILE] = S_IFREG | read,
		[PD_DIRECTORY] = S_IFDIR | read | read >> 2 | S_IWUSR,
		[PD_LINK] = S_IFLNK | 0777,
	};
	return (struct stat){
		.st_ino = pfs_number_of(&filesystem->inodes, node),
		.st_mode = modes[pd_node_kind(node)],
		.st_nlink = 1, /* For a directory, this tells find not to count on it. */
		.st_uid = filesystem->owner.st_uid,
		.st_gid = filesystem->owner.st_gid,
		.st_blksize = PREFERRED_READ,
		.st_atim = filesystem->owner.st_mtim,
		.st_mtim = filesystem->owner.st_mtim,
		.st_ctim = filesystem->owner.st_mtim,
	};
}

static bool hides_size(fuse_req_t request, const struct pd_node *node)
{
	return filesystem_of(request)->lazy_sizes && pd_node_needs_pass(node);
}

static bool add_size(fuse_req_t request, struct pd_node *node, struct stat *status,
		     struct pd_job *job)
{
	uint64_t size = 0;
	if (!hides_size(request, node) && !pd_node_size(node, &size, job))
		return false;
	status->st_size = (off_t)size;
	/* With fewer blocks than its size, cp and tar would take a file for sparse. */
	status->st_blocks = (blkcnt_t)((size + 511) / 512);
	return true;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct pd_job job = job_for(request);
	struct pd_node *node = pd_lookup(node_of(request, parent), name, &job);
	if (!node) {
		reply_failure(request, &job.error);
		return;
	}
	struct fuse_entry_param entry = { .attr = status_of(request, node) };
	entry.ino = entry.attr.st_ino;
	entry.attr.st_size = PROVISIONAL_SIZE;
	if ((pd_node_size_is_known(node) || hides_size(request, node)) &&
	    add_size(request, node, &entry.attr, &job))
		entry.attr_timeout = ATTRIBUTE_SECONDS;
	if (entry.ino)
		fuse_reply_entry(request, &entry);
	else
		fuse_reply_err(request, ENOMEM);
}

static void on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pd_job job = job_for(request);
	struct pd_node *node = node_of(request, number);
	struct stat status = status_of(request, node);
	if (add_size(request, node, &status, &job))
		fuse_reply_attr(request, &status, ATTRIBUTE_SECONDS);
	else
		reply_failure(request, &job.error);
}

static void reply_target(void *context, const void *data, size_t size)
{
	char target[PATH_MAX];
	snprintf(target, sizeof(target), "%.*s", (int)size, (const char *)data);
	fuse_reply_readlink(context, target);
}

static void on_readlink(fuse_req_t request, fuse_ino_t number)
{
	struct pd_job job = job_for(request);
	struct pd_file *file = pd_file_open(node_of(request, number), &job);
	if (!file || !pd_file_read(file, 0, PATH_MAX - 1, reply_target, request, &job))
		reply_failure(request, &job.error);
	pd_file_close(file);
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pd_job job = job_for(request);
	struct pd_file *file = pd_file_open(node_of(request, number), &job);
	if (!file) {
		reply_failure(request, &job.error);
		return;
	}
	info->fh = (uintptr_t)file;
	/* Twice as fast as the page cache, and reads do not depend on a known size. */
	info->direct_io = true;
	if (fuse_reply_open(request, info) != 0)
		pd_file_close(file);
}

static void reply_bytes(void *context, const void *data, size_t size)
{
	fuse_reply_buf(context, data, size);
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
		    struct fuse_file_info *info)
{
	struct pd_job job = job_for(request);
	if (!pd_file_read(handle_of(info), (uint64_t)offset, size, reply_bytes, request, &job))
		reply_failure(request, &job.error);
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	pd_file_close(handle_of(info));
	fuse_reply_err(request, 0);
}

/** An open directory: all of its entries, in the form that the kernel reads. */
struct listing {
	fuse_req_t request;
	FILE *stream;
	char *entries;
	size_t size;
	size_t written;
};

static bool add_entry(struct listing *listing, const char *name, struct pd_node *node)
{
	char entry[2 * NAME_MAX];
	struct stat status = status_of(listing->request, node);
	size_t size = fuse_add_direntry(listing->request, NULL, 0, name, NULL, 0);
	listing->written += size;
	fuse_add_direntry(listing->request, entry, size, name, &status, (off_t)listing->written);
	return fwrite(entry, size, 1, listing->stream) == 1;
}

static bool add_node(void *context, struct pd_node *node)
{
	return add_entry(context, pd_node_name(node), node);
}

static void free_listing(struct listing *listing)
{
	if (listing)
		free(listing->entries);
	free(listing);
}

static bool fill_listing(struct listing *listing, fuse_req_t request, struct pd_node *directory,
			 struct pd_job *job)
{
	listing->request = request;
	listing->stream = open_memstream(&listing->entries, &listing->size);
	if (!listing->stream)
		return false;
	bool ok = add_entry(listing, ".", directory) &&
		  add_entry(listing, "..", pd_node_parent(directory)) &&
		  pd_list(directory, add_node, listing, job);
	return fclose(listing->stream) == 0 && ok && listing->size == listing->written;
}

static void on_opendir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	struct pd_job job = job_for(request);
	struct listing *listing = calloc(1, sizeof(*listing));
	info->fh = (uintptr_t)listing;
	if (listing && fill_listing(listing, request, node_of(request, number), &job)) {
		if (fuse_reply_open(request, info) == 0)
			return;
	} else if (job.error.cause != PD_OK) {
		reply_failure(request, &job.error);
	} else {
		fuse_reply_err(request, ENOMEM);
	}
	free_listing(listing);
}

/* The kernel drops an entry that is cut off, and asks again from its offset. */
static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
		       struct fuse_file_info *info)
{
	const struct listing *listing = handle_of(info);
	size_t start = (size_t)offset < listing->size ? (size_t)offset : listing->size;
	size_t left = listing->size - start;
	fuse_reply_buf(request, listing->entries + start, left < size ? left : size);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info)
{
	free_listing(handle_of(info));
	fuse_reply_err(request, 0);
}

const struct fuse_lowlevel_ops pfs_operations = {
	.lookup = on_lookup,
	.getattr = on_getattr,
	.readlink = on_readlink,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = on_opendir,
	.readdir = on_readdir,
	.releasedir = on_releasedir,
};
