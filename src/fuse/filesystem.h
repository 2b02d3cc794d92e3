/* The state of a mount, and what the answers to the kernel's requests have in common. */
#pragma once

#include "fuse/handles.h"
#include "fuse/permissions.h"
#include "save/hidden.h"
#include "save/scratch.h"

struct pfs_filesystem {
	struct fuse_session *session;
	dev_t device;
	struct pfs_permissions permissions;
	bool read_only;
	bool lazy_sizes;
	struct pfs_saver saver;
	struct pfs_follower follower;
	struct pfs_inodes inodes;
	struct pfs_handles handles;
	struct pfs_scratch scratch;
	struct pfs_hidden hidden;
};

extern const struct fuse_lowlevel_ops pfs_operations;

static inline struct pfs_filesystem *pfs_filesystem_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

static inline struct pfs_handle *pfs_handle_of(const struct fuse_file_info *info)
{
	return (struct pfs_handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

static inline pid_t pfs_thread_of(fuse_req_t request)
{
	return fuse_req_ctx(request)->pid;
}

/** Holds the node that a request is about. If that has been evicted, answers, and gives NULL. */
struct pfs_inode *pfs_hold_for(fuse_req_t request, fuse_ino_t number);

/** A job that ends early when the caller is told to end, or the mount is. */
struct pd_job pfs_job_for(fuse_req_t request);

/** The errno value for a failure to read a path. Logs the reason, which the value cannot carry. */
int pfs_read_failure(fuse_req_t request, const char *path, const struct pd_error *error);

/** A reference to the version that an inode shows: that of its readers, or else the current one. */
struct pfs_version *pfs_version_of(fuse_req_t request, const struct pfs_inode *inode);

enum pfs_kind pfs_kind_of(const struct pd_node *node);

/** Whether a file is read through the page cache, as a shared mmap needs: perf maps an export. */
bool pfs_is_mappable(const struct pfs_inode *inode);

/** Joins a directory's path and a name. False if PATH_MAX bytes cannot hold them. */
bool pfs_join(char *path, const char *directory, const char *name);
