#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool pd_fail(struct pd_error *err, enum pd_cause cause, uint64_t offset, const char *format, ...)
{
	if (pd_failed(err))
		return false;
	err->cause = cause;
	err->os_error = 0;
	err->offset = offset;
	va_list args;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	return false;
}

bool pd_fail_errno(struct pd_error *err, const char *format, ...)
{
	int number = errno;
	if (pd_failed(err))
		return false;
	char action[sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	errno = number;
	pd_fail(err, PD_IO, PD_NO_OFFSET, "%.400s: %s", action, strerror(number));
	err->os_error = number;
	return false;
}

bool pd_fail_memory(struct pd_error *err)
{
	return pd_fail(err, PD_NO_MEMORY, PD_NO_OFFSET, "out of memory");
}

bool pd_fail_with(struct pd_error *err, const struct pd_error *reason)
{
	if (!pd_failed(err))
		*err = *reason;
	return false;
}

bool pd_keep_going(struct pd_job *job)
{
	if (job->cancelled && job->cancelled(job->context))
		pd_fail(&job->error, PD_CANCELLED, PD_NO_OFFSET, "interrupted");
	return !pd_failed(&job->error);
}

void *pd_allocate(size_t count, size_t size, struct pd_error *err)
{
	void *memory = calloc(PD_MAX(count, 1), size);
	if (!memory)
		pd_fail_memory(err);
	return memory;
}

void pd_prefault(void *memory, size_t size)
{
	const size_t worthwhile = 64 << 10;
	size_t to_page = -(uintptr_t)memory % (size_t)getpagesize();
	if (size >= worthwhile)
		madvise((char *)memory + to_page, size - to_page, MADV_POPULATE_WRITE);
}

void *pd_allocate_table(size_t count, size_t size, struct pd_error *err)
{
	void *table = pd_allocate(count, size, err);
	if (table)
		pd_prefault(table, count * size);
	return table;
}
