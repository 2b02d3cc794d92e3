#include "message.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void pfs_complain(const char *subject, const char *format, ...)
{
	char line[2 * PATH_MAX];
	int start = snprintf(line, sizeof(line), "%.*s%s", PATH_MAX, subject ?: "",
			     subject ? ": " : "");
	va_list args;
	va_start(args, format);
	vsnprintf(line + start, sizeof(line) - (size_t)start, format, args);
	va_end(args);
	/* A file's name must not add a line or drive the terminal. */
	for (char *at = line; *at; at++) {
		if (iscntrl((unsigned char)*at))
			*at = '?';
	}
	fprintf(stderr, "perffs: %s\n", line);
}

void pfs_complain_of(const char *capture, const char *path, const struct pd_error *error)
{
	char offset[40] = "";
	if (error->offset != PD_NO_OFFSET)
		snprintf(offset, sizeof(offset), "at offset %#" PRIx64 ": ", error->offset);
	pfs_complain(capture, "%s%s%s%s%s", path ?: "", path ? ": " : "", offset, error->message,
		     error->cause == PD_NOT_FOUND ? "; perffs ls shows what there is" : "");
}

int pfs_finish_output(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return EXIT_SUCCESS;
	pfs_complain("standard output", "cannot write: %s", strerror(errno));
	return EXIT_FAILURE;
}
