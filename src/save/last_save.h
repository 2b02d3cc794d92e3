/* The text of the file `last-save`. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "save/text.h"

#define PFS_LAST_SAVE "last-save"

struct pfs_last_save {
	pthread_mutex_t mutex;
	struct pfs_text text;
	struct timespec time;
	uint64_t serial; /* Goes up with each new text. */
};

/** What stat needs of it, taken at one moment. */
struct pfs_stamp {
	uint64_t serial;
	uint64_t size;
	struct timespec time;
};

void pfs_last_save_init(struct pfs_last_save *last, struct timespec time);
void pfs_last_save_deinit(struct pfs_last_save *last);

/** Replaces the text with one formatted line, and then the lines of `details`. */
__attribute__((format(printf, 3, 4))) void pfs_report(struct pfs_last_save *last,
						      const char *details, const char *format, ...);

struct pfs_stamp pfs_last_save_stamp(struct pfs_last_save *last);
bool pfs_last_save_copy(struct pfs_last_save *last, struct pfs_text *copy);
