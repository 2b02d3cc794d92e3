/* Open files and directories. */
#pragma once

#include <sys/queue.h>

#include "fuse/growing.h"
#include "fuse/inodes.h"
#include "save/draft.h"

/** Besides the inode and the opener, it has what its kind of file needs. */
struct pfs_handle {
	struct pfs_inode *inode;     /* Held. */
	pid_t opener;		     /* The thread. */
	struct pfs_version *version; /* With `file`: a file of the tree, open for reading. */
	struct pd_file *file;
	struct pfs_growing_file *growing;
	struct pfs_draft *draft; /* A writable file, open for writing. */
	struct pfs_text text;	 /* last-save, or a directory's entries, as they were at open. */
	LIST_ENTRY(pfs_handle) link;
};

struct pfs_handles {
	pthread_mutex_t mutex;
	LIST_HEAD(, pfs_handle) list;
};

void pfs_handles_init(struct pfs_handles *handles);
/** Closes what an unmount has left open, and saves none of it. */
void pfs_handles_deinit(struct pfs_handles *handles);

/** Lists a copy of a handle, which takes over what that holds. NULL when memory runs out. */
struct pfs_handle *pfs_handle_add(struct pfs_handles *handles, struct pfs_handle *model);
void pfs_handle_close(struct pfs_handles *handles, struct pfs_handle *handle);
void pfs_handle_deinit(struct pfs_handle *handle);

/*
 * fstat() does not say which open file it means, so these look for one on its inode.
 */

/** A reference to the version that the inode's readers have, or NULL. */
struct pfs_version *pfs_version_being_read(struct pfs_handles *handles,
					   const struct pfs_inode *inode);
/** The size of the thread's draft, or of the copy that a reader of last-save has, if any. */
bool pfs_private_size(struct pfs_handles *handles, const struct pfs_inode *inode, pid_t thread,
		      uint64_t *size);

/** How many other drafts of the same file the handle's opener has, and has not closed. */
size_t pfs_count_sibling_drafts(struct pfs_handles *handles, const struct pfs_handle *handle);

/** The oldest serial at which a thread is reading a writable file, or `otherwise`. */
uint64_t pfs_serial_being_edited(struct pfs_handles *handles, pid_t thread, uint64_t otherwise);
