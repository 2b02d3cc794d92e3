/* A new file that has no name until it is whole, so that even SIGKILL leaves nothing behind. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct pd_staged {
	int fd;
	int folder;    /* Borrowed. */
	bool named;    /* The file system has no O_TMPFILE. */
	char path[48]; /* Relative to the folder, or in /proc. */
};

bool pd_staged_init(struct pd_staged *staged, int folder, struct pd_error *err);
void pd_staged_deinit(struct pd_staged *staged);

/** Gives the file a name. On failure errno says why: EEXIST if the name is taken. */
bool pd_staged_link(struct pd_staged *staged, int folder, const char *name);

/** Gives a file the owner and group of another. False if either is denied. */
bool pd_copy_owner(int from, int to);
/** The same for the mode and extended attributes. Call it once the owner is settled. */
bool pd_copy_mode(int from, int to, struct pd_error *err);

/** Gives a file a second name, or where hard links are not to be had, a copy. */
bool pd_link_or_copy(int from_folder, const char *from, int to_folder, const char *to,
		     struct pd_job *job);
