/*
 * The temporary files and backups that editors create in the root on their way to a save. They are
 * kept in memory.
 *
 * A file is known by its ID, which is never 0. Calls that return int give 0 or an errno value.
 */
#pragma once

#include <limits.h>

#include "fuse/caller.h"
#include "save/last_save.h"

enum {
	PFS_MAX_SCRATCH_FILES = 64,
	PFS_MAX_SCRATCH_BYTES = 256 << 20, /* Of all files together. */
};

/** Where a file came from, which tells whether saving it would undo another save. */
struct pfs_origin {
	struct pfs_process creator;
	uint64_t seen; /* The serial of the version that the creator was reading. */
};

struct pfs_scratch_file {
	uint64_t id;		 /* 0 for a free slot. */
	char name[NAME_MAX + 1]; /* Empty once it is removed. */
	struct pfs_text text;
	struct timespec time;
	struct pfs_origin origin;
	size_t opens;
	bool spent; /* It has been saved, and more text would get nowhere. */
};

struct pfs_scratch {
	pthread_mutex_t mutex;
	struct pfs_scratch_file files[PFS_MAX_SCRATCH_FILES];
	uint64_t last_id;
	size_t bytes;
};

void pfs_scratch_init(struct pfs_scratch *scratch);
void pfs_scratch_deinit(struct pfs_scratch *scratch);

/** Creates a file with this text, in place of any that has the name. */
int pfs_scratch_create(struct pfs_scratch *scratch, const char *name, const struct pfs_text *text,
		       struct pfs_origin origin, uint64_t *id);
/** The ID for a name, or 0. */
uint64_t pfs_scratch_find(struct pfs_scratch *scratch, const char *name);
int pfs_scratch_rename(struct pfs_scratch *scratch, uint64_t id, const char *name);
void pfs_scratch_remove(struct pfs_scratch *scratch, uint64_t id, bool spent);
bool pfs_scratch_list(struct pfs_scratch *scratch,
		      bool (*visit)(void *context, const char *name, uint64_t id), void *context);

/* An open file outlives its name. */
int pfs_scratch_open(struct pfs_scratch *scratch, uint64_t id);
void pfs_scratch_close(struct pfs_scratch *scratch, uint64_t id);

int pfs_scratch_stamp(struct pfs_scratch *scratch, uint64_t id, struct pfs_stamp *stamp);
int pfs_scratch_origin(struct pfs_scratch *scratch, uint64_t id, struct pfs_origin *origin);
int pfs_scratch_read(struct pfs_scratch *scratch, uint64_t id, uint64_t offset, size_t size,
		     struct pfs_text *copy);
/** The offset may be PFS_APPEND. */
int pfs_scratch_write(struct pfs_scratch *scratch, uint64_t id, uint64_t offset, const char *data,
		      size_t size);
int pfs_scratch_truncate(struct pfs_scratch *scratch, uint64_t id, uint64_t size);
