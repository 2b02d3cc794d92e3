/* What the user is told when something fails: one line on standard error. */
#pragma once

#include <perfdata.h>
#include <stdio.h>

/** "perffs: SUBJECT: TEXT". The subject, usually a file, may be NULL. */
__attribute__((format(printf, 2, 3))) void pfs_complain(const char *subject, const char *format,
							...);

/** Names the capture, the path in its tree (or NULL), the cause and its offset. */
void pfs_complain_of(const char *capture, const char *path, const struct pd_error *error);

/** Flushes standard output, and returns the exit status that follows from it. */
int pfs_finish_output(void);
