/* A mount from start to end. */
#pragma once

#include "cli/arguments.h"

/**
 * Takes over the capture. Returns the exit status once the mount has ended; without -f, only the
 * daemon returns.
 */
int pfs_mount(struct pd_capture *capture, const struct pfs_arguments *arguments);
