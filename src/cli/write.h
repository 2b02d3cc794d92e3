/* `perffs write`: a save without FUSE. */
#pragma once

#include "cli/arguments.h"

/** Returns the exit status. */
int pfs_write(struct pd_capture *capture, const struct pfs_arguments *arguments);
