/* The connection to the kernel, through libfuse. Every failure here has been complained of. */
#pragma once

#include "cli/arguments.h"
#include "fuse/filesystem.h"

/** Whether this machine lets this user mount at all. */
bool pfs_check_fuse(void);

/** Sets filesystem->session. */
bool pfs_session_mount(struct pfs_filesystem *filesystem, const char *mount_point,
		       const struct pfs_arguments *arguments);

/** Answers requests until the mount ends, then unmounts. Only the daemon, if any, returns. */
bool pfs_session_serve(struct fuse_session *session, bool foreground);
