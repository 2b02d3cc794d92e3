/* CAPTURE.orig, which the first save has kept, tells which names the user has left as they were. */
#pragma once

#include "model/tasks.h"

/** Whether there is a backup, and it lacks the file under this name. Check the job afterwards. */
bool pd_was_renamed(struct pd_capture *capture, const struct pd_mapped_file *file,
		    struct pd_job *job);

/**
 * Whether the backup has a file under the same name, and was written before a time in nanoseconds
 * since 1970. Only then is it read. Check the job afterwards.
 */
bool pd_was_in_backup_before(struct pd_capture *capture, const struct pd_mapped_file *file,
			     uint64_t time, struct pd_job *job);
