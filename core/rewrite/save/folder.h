/* Copying and removing the folder of a directory capture. */
#pragma once

#include "format/capture.h"

/** Creates a folder that only its owner can enter, and opens it. -1 on failure. */
int pd_make_folder(int parent, const char *name, struct pd_error *err);

/**
 * Fills a folder with hard links to all that another holds, apart from names that it has already.
 * Then gives it the other's mode, and syncs it. `from` may be -1. A folder that replaces the other
 * gets its owner too, and fails if that one holds a mount point.
 */
bool pd_fill_folder(int from, int to, bool replaces, struct pd_job *job);

/** Removes a file, or a folder with all in it, as far as it can. It enters no link or mount. */
void pd_remove_all(int parent, const char *name);
