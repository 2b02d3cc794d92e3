/* A mount from start to end. */
#pragma once

#include "cli/arguments.h"
#include "fuse/pump.h"

/**
 * Takes over the capture. Returns the exit status once the mount has ended; without -f, only the
 * daemon returns.
 */
int pfs_mount(struct pd_capture *capture, struct pfs_pump *pump,
	      const struct pfs_arguments *arguments);
