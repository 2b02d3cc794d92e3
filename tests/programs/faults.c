/*
 * For LD_PRELOAD. Counts the calls that change a file or a folder, and spoils number $FAULT_AT:
 *
 *   FAULT=error   it fails with EIO
 *   FAULT=kill    the process dies of SIGKILL just before it
 *   FAULT=pause   it waits until $FAULT_MARK is removed
 *
 * It first writes the call's name to the file $FAULT_MARK. syslog() goes to the file $FAULT_SYSLOG.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

static atomic_long calls;

static bool is_on_disk(int fd)
{
	struct stat status;
	return fd > STDERR_FILENO && fstat(fd, &status) == 0 &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool fails(const char *call)
{
	const char *fault = getenv("FAULT");
	const char *mark = getenv("FAULT_MARK");
	if (!fault || !mark || ++calls != strtol(getenv("FAULT_AT") ?: "1", NULL, 10))
		return false;
	FILE *file = fopen(mark, "we");
	if (!file)
		abort();
	fprintf(file, "%s\n", call);
	fclose(file);
	if (strcmp(fault, "kill") == 0)
		raise(SIGKILL);
	while (strcmp(fault, "pause") == 0 && access(mark, F_OK) == 0)
		usleep(2000);
	errno = EIO;
	return strcmp(fault, "error") == 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define WRAP(type, name, counted, parameters, ...)                                                 \
	type name parameters                                                                       \
	{                                                                                          \
		if ((counted) && fails(#name))                                                     \
			return -1;                                                                 \
		return ((typeof(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                     \
	}

/* clang-format off */
WRAP(ssize_t, write, is_on_disk(fd), (int fd, const void *data, size_t size), fd, data, size)
WRAP(ssize_t, pwrite64, is_on_disk(fd), (int fd, const void *data, size_t size, off64_t at),
     fd, data, size, at)
WRAP(ssize_t, copy_file_range, true,
     (int in, off64_t *from, int out, off64_t *to, size_t size, unsigned flags),
     in, from, out, to, size, flags)
WRAP(int, fchmod, true, (int fd, mode_t mode), fd, mode)
WRAP(int, fsync, true, (int fd), fd)
WRAP(int, fdatasync, true, (int fd), fd)
WRAP(int, link, true, (const char *from, const char *to), from, to)
WRAP(int, linkat, true, (int in, const char *from, int out, const char *to, int flags),
     in, from, out, to, flags)
WRAP(int, rename, true, (const char *from, const char *to), from, to)
WRAP(int, renameat, true, (int in, const char *from, int out, const char *to), in, from, out, to)
WRAP(int, renameat2, true, (int in, const char *from, int out, const char *to, unsigned flags),
     in, from, out, to, flags)
/* clang-format on */

__attribute__((format(printf, 1, 0))) static void log_line(const char *format, va_list args)
{
	FILE *file = fopen(getenv("FAULT_SYSLOG") ?: "/dev/null", "ae");
	if (!file)
		abort();
	vfprintf(file, format, args);
	fputc('\n', file);
	fclose(file);
}

void syslog(int priority, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	log_line(format, args);
	va_end(args);
}

/* What a build with _FORTIFY_SOURCE calls in its place. */
__attribute__((format(printf, 3, 4))) void __syslog_chk(int priority, int flag, const char *format,
							...);

void __syslog_chk(int priority, int flag, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	log_line(format, args);
	va_end(args);
}
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
