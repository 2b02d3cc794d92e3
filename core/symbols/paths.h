/*
 * Opening a path that a capture has a say in. It may lead to a FIFO, to a device, or back into the
 * mount that is being served, where even a stat() could wait for the thread that made it.
 */
#pragma once

#include <sys/stat.h>

#include "base/map.h"

struct pd_opener {
	struct pd_names mounts; /* Where any perffs is mounted. */
};

bool pd_opener_init(struct pd_opener *opener, struct pd_error *err);
void pd_opener_deinit(struct pd_opener *opener);

/**
 * Opens an absolute path if it leads to a regular, stored file outside those mounts, and otherwise
 * returns -1. That is a failure, with the error set, only when descriptors or memory have run out.
 */
int pd_open_regular(const struct pd_opener *opener, const char *path, struct stat *status,
		    struct pd_error *err);

/** The same below another root, such as a container's. No link on the way is followed. */
int pd_open_below(const struct pd_opener *opener, const char *root, const char *path,
		  struct stat *status, struct pd_error *err);

/** Whether there is anything at a path, outside those mounts. */
bool pd_path_exists(const struct pd_opener *opener, const char *path);

/** As pd_open_regular(), for a path of our own in /proc or /sys. */
int pd_open_kernel_file(const char *path, struct pd_error *err);
