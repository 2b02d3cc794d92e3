/* `perffs ls` and `perffs cat`: the tree without FUSE. Both return the exit status. */
#pragma once

#include "cli/arguments.h"

int pfs_ls(struct pd_capture *capture, const struct pfs_arguments *arguments);
int pfs_cat(struct pd_capture *capture, const struct pfs_arguments *arguments);
