/* Requests that find a node or ask about it. */
#pragma once

#include "fuse/filesystem.h"

/** Describes a node without waiting, and counts the lookup. Returns 0 or an errno value. */
int pfs_make_entry(fuse_req_t request, const struct pfs_inode *model,
		   struct fuse_entry_param *entry);

void pfs_on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void pfs_on_forget(fuse_req_t request, fuse_ino_t number, uint64_t lookups);
void pfs_on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
void pfs_on_setattr(fuse_req_t request, fuse_ino_t number, struct stat *wanted, int which,
		    struct fuse_file_info *info);
void pfs_on_access(fuse_req_t request, fuse_ino_t number, int mask);
void pfs_on_readlink(fuse_req_t request, fuse_ino_t number);
