/* Requests that add, move or remove a name. Only the root takes them, and only for files. */
#pragma once

#include "fuse/filesystem.h"

void pfs_on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
		   struct fuse_file_info *info);
void pfs_on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name);
void pfs_on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
		   const char *new_name, unsigned flags);

/* These are refused with EPERM, which tools know as "not on this file system". */
void pfs_on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode);
void pfs_on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name);
void pfs_on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name);
void pfs_on_link(fuse_req_t request, fuse_ino_t number, fuse_ino_t parent, const char *name);
