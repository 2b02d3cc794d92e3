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

/** Whether there is anything at a path, outside those mounts. */
bool pd_path_exists(const struct pd_opener *opener, const char *path);

/** As pd_open_regular(), for a path of our own in /proc or /sys. */
int pd_open_kernel_file(const char *path, struct pd_error *err);

/**
 * Reads a file to its end, closes it, and adds a NUL that is not counted. For -1, and for a file
 * that is unreadable or longer than the limit, the buffer stays empty.
 */
bool pd_read_and_close(int fd, size_t limit, pd_buffer *buffer, struct pd_job *job);

/** Says that fresh memory is about to be filled: page faults cost more than reading kallsyms does.
 */
void pd_expect_filling(void *memory, size_t size);
