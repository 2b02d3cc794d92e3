/* Whether there is anywhere to save to, in a mount and in `perffs write`. */
#pragma once

#include "cli/arguments.h"

/** If not, the job's error says why. */
bool pfs_may_save(struct pd_capture *capture, const struct pfs_arguments *arguments,
		  struct pd_job *job);
