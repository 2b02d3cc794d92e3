/* What the options ro, output= and nobackup mean for a save, in a mount and in `perffs write`. */
#pragma once

#include "arguments.h"

/** If not, the job's error says why. */
bool pfs_may_save(struct pd_capture *capture, const struct pfs_arguments *arguments,
		  struct pd_job *job);

/** Whether the first save keeps the file that it replaces. */
bool pfs_wants_backup(const struct pfs_arguments *arguments);
