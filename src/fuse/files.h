/* Requests on open files. */
#pragma once

#include "fuse/filesystem.h"

/** Opens a file with the flags in `info`, and fills that in. Returns 0 or an errno value. */
int pfs_open_file(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
void pfs_close_file(struct pfs_filesystem *filesystem, struct pfs_handle *handle);

void pfs_on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
void pfs_on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
		 struct fuse_file_info *info);
void pfs_on_write(fuse_req_t request, fuse_ino_t number, const char *data, size_t size,
		  off_t offset, struct fuse_file_info *info);
void pfs_on_flush(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
void pfs_on_fsync(fuse_req_t request, fuse_ino_t number, int only_data,
		  struct fuse_file_info *info);
void pfs_on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
