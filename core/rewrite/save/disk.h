/* Whether a capture on disk is still the one that was opened, and may be replaced. */
#pragma once

#include "format/container/growth.h"

/** Fails if the open files have been written to since, or a recorder still has them open. */
bool pd_check_intact(const struct pd_capture *capture, struct pd_error *err);

/** The same, and fails too if other files have taken their place at the capture's path. */
bool pd_check_in_place(const struct pd_capture *capture, struct pd_error *err);

/** Fails if no file can be created beside an absolute path, or what is there cannot be replaced. */
bool pd_check_replaceable(const char *path, struct pd_error *err);

/**
 * Locks what is at a path against other saves, which may have replaced it while this one waited.
 * Closing *lock releases it. It is -1 if there is nothing at the path.
 */
bool pd_lock_path(const char *path, int folder, int *lock, struct pd_job *job);
