#include "cli/message.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

static bool to_syslog;

bool pfs_fail(struct pd_job *job, enum pd_cause cause, const char *format, ...)
{
	if (pfs_failed(job))
		return false;
	job->error = (struct pd_error){ .cause = cause, .offset = PD_NO_OFFSET };
	va_list args;
	va_start(args, format);
	vsnprintf(job->error.message, sizeof(job->error.message), format, args);
	va_end(args);
	return false;
}

bool pfs_fail_memory(struct pd_job *job)
{
	return pfs_fail(job, PD_NO_MEMORY, "out of memory");
}

void pfs_add_to_reason(struct pd_job *job, const char *clause)
{
	size_t length = strlen(job->error.message);
	snprintf(job->error.message + length, sizeof(job->error.message) - length, "; %s", clause);
}

struct pfs_reason pfs_reason_of(const struct pd_error *error)
{
	struct pfs_reason reason;
	if (error->offset == PD_NO_OFFSET)
		snprintf(reason.text, sizeof(reason.text), "%s", error->message);
	else
		snprintf(reason.text, sizeof(reason.text), "at offset %#" PRIx64 ": %s",
			 error->offset, error->message);
	return reason;
}

const char *pfs_notes_of(struct pd_edits *edits, struct pd_job *job)
{
	const char *notes = strstr(pd_edits_report(edits, job) ?: "", "\nnote: ");
	return notes ? notes + 1 : "";
}

void pfs_make_printable(char *line)
{
	for (char *at = line; *at; at++) {
		if (iscntrl((unsigned char)*at))
			*at = '?';
	}
}

void pfs_complain(const char *subject, const char *format, ...)
{
	char line[2 * PATH_MAX];
	int start = snprintf(line, sizeof(line), "%.*s%s", PATH_MAX, subject ?: "",
			     subject ? ": " : "");
	va_list args;
	va_start(args, format);
	vsnprintf(line + start, sizeof(line) - (size_t)start, format, args);
	va_end(args);
	pfs_make_printable(line);
	if (to_syslog)
		syslog(LOG_ERR, "%s", line);
	else
		fprintf(stderr, "perffs: %s\n", line);
}

void pfs_complain_of(const char *capture, const char *path, const struct pd_error *error)
{
	pfs_complain(capture, "%s%s%s%s", path ?: "", path ? ": " : "", pfs_reason_of(error).text,
		     error->cause == PD_NOT_FOUND ? "; perffs ls shows what there is" : "");
}

void pfs_complain_to_syslog(void)
{
	openlog("perffs", LOG_PID, LOG_USER);
	to_syslog = true;
}

int pfs_finish_output(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return EXIT_SUCCESS;
	pfs_complain("standard output", "cannot write: %s", strerror(errno));
	return EXIT_FAILURE;
}
