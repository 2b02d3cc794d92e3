#include "fuse/filesystem.h"

#include <errno.h>
#include <string.h>

#include "cli/message.h"
#include "fuse/attributes.h"
#include "fuse/files.h"
#include "fuse/listing.h"
#include "fuse/names.h"

/* The kernel passes on every signal, but nobody expects SIGCHLD or SIGWINCH to fail a read. */
static bool is_cancelled(void *context)
{
	return fuse_session_exited(pfs_filesystem_of(context)->session) ||
	       (fuse_req_interrupted(context) && pfs_is_asked_to_end(pfs_thread_of(context)));
}

struct pfs_inode *pfs_hold_for(fuse_req_t request, fuse_ino_t number)
{
	struct pfs_inode *inode = pfs_hold(&pfs_filesystem_of(request)->inodes, number);
	if (!inode)
		fuse_reply_err(request, ESTALE);
	return inode;
}

struct pd_job pfs_job_for(fuse_req_t request)
{
	return (struct pd_job){ .cancelled = is_cancelled, .context = request };
}

int pfs_read_failure(fuse_req_t request, const char *path, const struct pd_error *error)
{
	if (error->cause == PD_NOT_FOUND)
		return ENOENT;
	if (error->cause == PD_CANCELLED)
		return EINTR;
	pfs_complain_of(pfs_filesystem_of(request)->saver.name, path[0] ? path : NULL, error);
	if (error->cause == PD_NO_MEMORY)
		return ENOMEM;
	if (error->cause == PD_INVALID)
		return EINVAL;
	return error->cause == PD_CHANGED ? ESTALE : EIO;
}

struct pfs_version *pfs_version_of(fuse_req_t request, const struct pfs_inode *inode)
{
	struct pfs_filesystem *filesystem = pfs_filesystem_of(request);
	return pfs_version_being_read(&filesystem->handles, inode)
		       ?: pfs_current(&filesystem->saver.versions);
}

enum pfs_kind pfs_kind_of(const struct pd_node *node)
{
	if (pd_node_kind(node) != PD_FILE)
		return pd_node_kind(node) == PD_LINK ? PFS_LINK : PFS_DIRECTORY;
	if (pd_node_is_writable(node))
		return PFS_WRITABLE;
	if (pd_node_grows(node))
		return PFS_GROWING;
	const struct pd_node *parent = pd_node_parent(node);
	bool in_root = pd_node_parent(parent) == parent;
	return in_root && strcmp(pd_node_name(node), PFS_LAST_SAVE) == 0 ? PFS_REPORT : PFS_VIEW;
}

bool pfs_is_mappable(const struct pfs_inode *inode)
{
	return strncmp(inode->path, "export/", strlen("export/")) == 0 ||
	       strstr(inode->path, "/export/");
}

bool pfs_join(char *path, const char *directory, const char *name)
{
	return snprintf(path, PATH_MAX, "%s%s%s", directory, directory[0] ? "/" : "", name) <
	       PATH_MAX;
}

/* By now the daemon has forked, and may start threads. */
static void on_init(void *context, struct fuse_conn_info *connection)
{
	const struct pfs_filesystem *filesystem = context;
	pfs_pump_start(filesystem->follower.pump);
}

const struct fuse_lowlevel_ops pfs_operations = {
	.init = on_init,

	.lookup = pfs_on_lookup,
	.forget = pfs_on_forget,
	.getattr = pfs_on_getattr,
	.setattr = pfs_on_setattr,
	.access = pfs_on_access,
	.readlink = pfs_on_readlink,

	.open = pfs_on_open,
	.read = pfs_on_read,
	.write = pfs_on_write,
	.flush = pfs_on_flush,
	.fsync = pfs_on_fsync,
	.release = pfs_on_release,

	.opendir = pfs_on_opendir,
	.readdir = pfs_on_read,
	.releasedir = pfs_on_release,

	.create = pfs_on_create,
	.unlink = pfs_on_unlink,
	.rename = pfs_on_rename,
	.mkdir = pfs_on_mkdir,
	.rmdir = pfs_on_rmdir,
	.symlink = pfs_on_symlink,
	.link = pfs_on_link,
};
