/* Setting a mount up, serving it, and taking it down. */
#pragma once

#include "arguments.h"

/** Returns the exit status once the mount has ended; without -f, only the daemon returns. */
int pfs_mount(struct pd_capture *capture, const struct pfs_arguments *arguments);
