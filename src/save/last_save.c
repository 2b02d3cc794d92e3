#include "save/last_save.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "cli/message.h"

void pfs_last_save_init(struct pfs_last_save *last, struct timespec time)
{
	*last = (struct pfs_last_save){ PTHREAD_MUTEX_INITIALIZER, .time = time };
}

void pfs_last_save_deinit(struct pfs_last_save *last)
{
	pfs_text_deinit(&last->text);
}

void pfs_report(struct pfs_last_save *last, const char *details, const char *format, ...)
{
	char line[2 * PATH_MAX];
	va_list args;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	pfs_make_printable(line);

	pthread_mutex_lock(&last->mutex);
	pfs_text_deinit(&last->text);
	bool whole = pfs_text_append(&last->text, line, strlen(line)) &&
		     pfs_text_append(&last->text, "\n", 1) &&
		     pfs_text_append(&last->text, details, strlen(details));
	clock_gettime(CLOCK_REALTIME, &last->time);
	last->serial++;
	pthread_mutex_unlock(&last->mutex);
	if (!whole)
		pfs_complain(PFS_LAST_SAVE, "out of memory for the report of: %s", line);
}

struct pfs_stamp pfs_last_save_stamp(struct pfs_last_save *last)
{
	pthread_mutex_lock(&last->mutex);
	struct pfs_stamp stamp = { last->serial, last->text.size, last->time };
	pthread_mutex_unlock(&last->mutex);
	return stamp;
}

bool pfs_last_save_copy(struct pfs_last_save *last, struct pfs_text *copy)
{
	pthread_mutex_lock(&last->mutex);
	bool ok = pfs_text_append(copy, last->text.data, last->text.size);
	pthread_mutex_unlock(&last->mutex);
	return ok;
}
