#include "save/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void pfs_scratch_init(struct pfs_scratch *scratch)
{
	*scratch = (struct pfs_scratch){ PTHREAD_MUTEX_INITIALIZER };
}

void pfs_scratch_deinit(struct pfs_scratch *scratch)
{
	for (size_t i = 0; i < PFS_MAX_SCRATCH_FILES; i++)
		pfs_text_deinit(&scratch->files[i].text);
}

/** Takes the lock, and finds a file or, for ID 0, a free slot. */
static struct pfs_scratch_file *lock_file(struct pfs_scratch *scratch, uint64_t id)
{
	pthread_mutex_lock(&scratch->mutex);
	for (size_t i = 0; i < PFS_MAX_SCRATCH_FILES; i++) {
		if (scratch->files[i].id == id)
			return &scratch->files[i];
	}
	return NULL;
}

static int unlock(struct pfs_scratch *scratch, int result)
{
	pthread_mutex_unlock(&scratch->mutex);
	return result;
}

static struct pfs_scratch_file *file_named(struct pfs_scratch *scratch, const char *name)
{
	for (size_t i = 0; i < PFS_MAX_SCRATCH_FILES; i++) {
		if (scratch->files[i].id && strcmp(scratch->files[i].name, name) == 0)
			return &scratch->files[i];
	}
	return NULL;
}

static void free_if_unused(struct pfs_scratch *scratch, struct pfs_scratch_file *file)
{
	if (file->name[0] || file->opens)
		return;
	scratch->bytes -= file->text.size;
	pfs_text_deinit(&file->text);
	*file = (struct pfs_scratch_file){ 0 };
}

static void drop_name(struct pfs_scratch *scratch, struct pfs_scratch_file *file)
{
	file->name[0] = '\0';
	free_if_unused(scratch, file);
}

static void give_name(struct pfs_scratch *scratch, struct pfs_scratch_file *file, const char *name)
{
	struct pfs_scratch_file *holder = file_named(scratch, name);
	if (holder && holder != file)
		drop_name(scratch, holder);
	snprintf(file->name, sizeof(file->name), "%s", name);
}

static int resize(struct pfs_scratch *scratch, struct pfs_scratch_file *file, uint64_t size)
{
	size_t others = scratch->bytes - file->text.size;
	if (file->spent)
		return ESTALE;
	if (size > PFS_MAX_SCRATCH_BYTES - others)
		return ENOSPC;
	if (!pfs_text_resize(&file->text, size))
		return ENOMEM;
	scratch->bytes = others + size;
	clock_gettime(CLOCK_REALTIME, &file->time);
	return 0;
}

static int put(struct pfs_scratch *scratch, struct pfs_scratch_file *file, uint64_t offset,
	       const char *data, size_t size)
{
	if (offset == PFS_APPEND)
		offset = file->text.size;
	uint64_t end = offset + size;
	int failure = resize(scratch, file, end > file->text.size ? end : file->text.size);
	return failure ?: pfs_text_put(&file->text, offset, data, size) ? 0 : ENOMEM;
}

int pfs_scratch_create(struct pfs_scratch *scratch, const char *name, const struct pfs_text *text,
		       struct pfs_origin origin, uint64_t *id)
{
	struct pfs_scratch_file *file = lock_file(scratch, 0);
	int failure = file ? put(scratch, file, 0, text->data, text->size) : ENOSPC;
	if (!failure) {
		file->id = ++scratch->last_id;
		file->origin = origin;
		give_name(scratch, file, name);
		*id = file->id;
	}
	return unlock(scratch, failure);
}

uint64_t pfs_scratch_find(struct pfs_scratch *scratch, const char *name)
{
	pthread_mutex_lock(&scratch->mutex);
	const struct pfs_scratch_file *file = file_named(scratch, name);
	uint64_t id = file ? file->id : 0;
	pthread_mutex_unlock(&scratch->mutex);
	return id;
}

int pfs_scratch_rename(struct pfs_scratch *scratch, uint64_t id, const char *name)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file)
		give_name(scratch, file, name);
	return unlock(scratch, file ? 0 : ENOENT);
}

void pfs_scratch_remove(struct pfs_scratch *scratch, uint64_t id, bool spent)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file) {
		file->spent = spent;
		drop_name(scratch, file);
	}
	unlock(scratch, 0);
}

bool pfs_scratch_list(struct pfs_scratch *scratch,
		      bool (*visit)(void *context, const char *name, uint64_t id), void *context)
{
	bool ok = true;
	pthread_mutex_lock(&scratch->mutex);
	for (size_t i = 0; ok && i < PFS_MAX_SCRATCH_FILES; i++) {
		const struct pfs_scratch_file *file = &scratch->files[i];
		ok = !file->name[0] || visit(context, file->name, file->id);
	}
	pthread_mutex_unlock(&scratch->mutex);
	return ok;
}

int pfs_scratch_open(struct pfs_scratch *scratch, uint64_t id)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file)
		file->opens++;
	return unlock(scratch, file ? 0 : ENOENT);
}

void pfs_scratch_close(struct pfs_scratch *scratch, uint64_t id)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file) {
		file->opens--;
		free_if_unused(scratch, file);
	}
	unlock(scratch, 0);
}

int pfs_scratch_stamp(struct pfs_scratch *scratch, uint64_t id, struct pfs_stamp *stamp)
{
	const struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file)
		*stamp = (struct pfs_stamp){ id, file->text.size, file->time };
	return unlock(scratch, file ? 0 : ENOENT);
}

int pfs_scratch_origin(struct pfs_scratch *scratch, uint64_t id, struct pfs_origin *origin)
{
	const struct pfs_scratch_file *file = lock_file(scratch, id);
	if (file)
		*origin = file->origin;
	return unlock(scratch, file ? 0 : ENOENT);
}

int pfs_scratch_read(struct pfs_scratch *scratch, uint64_t id, uint64_t offset, size_t size,
		     struct pfs_text *copy)
{
	const struct pfs_scratch_file *file = lock_file(scratch, id);
	if (!file)
		return unlock(scratch, ENOENT);
	return unlock(scratch, pfs_text_slice(&file->text, offset, size, copy) ? 0 : ENOMEM);
}

int pfs_scratch_write(struct pfs_scratch *scratch, uint64_t id, uint64_t offset, const char *data,
		      size_t size)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	return unlock(scratch, file ? put(scratch, file, offset, data, size) : ENOENT);
}

int pfs_scratch_truncate(struct pfs_scratch *scratch, uint64_t id, uint64_t size)
{
	struct pfs_scratch_file *file = lock_file(scratch, id);
	return unlock(scratch, file ? resize(scratch, file, size) : ENOENT);
}
