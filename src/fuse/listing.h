/* An open directory: all of its entries, in the form that the kernel reads. */
#pragma once

#include "fuse/filesystem.h"

void pfs_on_opendir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *info);
