/* Failures, and how the user is told of them: one line on standard error, or in the system log. */
#pragma once

#include <perfdata.h>
#include <stdio.h>

static inline bool pfs_failed(const struct pd_job *job)
{
	return job->error.cause != PD_OK;
}

/* Like the library, these keep a job's first error. They return false. */
__attribute__((format(printf, 3, 4))) bool pfs_fail(struct pd_job *job, enum pd_cause cause,
						    const char *format, ...);
bool pfs_fail_memory(struct pd_job *job);

void pfs_add_to_reason(struct pd_job *job, const char *clause);

/** An error's message, after its offset if it has one. */
struct pfs_reason {
	char text[sizeof(struct pd_error) + 32];
};

struct pfs_reason pfs_reason_of(const struct pd_error *error);

/** The notes in the report of edits that change nothing; empty if there are none. */
const char *pfs_notes_of(struct pd_edits *edits, struct pd_job *job);

/** Replaces control characters, so that a file's name cannot add a line or drive the terminal. */
void pfs_make_printable(char *line);

/** "perffs: SUBJECT: TEXT". The subject, usually a file, may be NULL. */
__attribute__((format(printf, 2, 3))) void pfs_complain(const char *subject, const char *format,
							...);

/** Names the capture, the path in its tree (or NULL), the cause and its offset. */
void pfs_complain_of(const char *capture, const char *path, const struct pd_error *error);

/** From now on complaints go to the system log. Call it before any thread starts. */
void pfs_complain_to_syslog(void);

/** Flushes standard output, and returns the exit status that follows from it. */
int pfs_finish_output(void);
