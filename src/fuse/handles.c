#include "fuse/handles.h"

#include <stdlib.h>

void pfs_handles_init(struct pfs_handles *handles)
{
	*handles = (struct pfs_handles){ PTHREAD_MUTEX_INITIALIZER };
}

void pfs_handle_deinit(struct pfs_handle *handle)
{
	pd_file_close(handle->file);
	pfs_growing_close(handle->growing);
	pfs_release(handle->version);
	pfs_draft_destroy(handle->draft);
	pfs_text_deinit(&handle->text);
	pfs_drop(handle->inode);
}

void pfs_handles_deinit(struct pfs_handles *handles)
{
	for (struct pfs_handle *next = LIST_FIRST(&handles->list); next;) {
		struct pfs_handle *handle = next;
		next = LIST_NEXT(handle, link);
		pfs_handle_deinit(handle);
		free(handle);
	}
}

struct pfs_handle *pfs_handle_add(struct pfs_handles *handles, struct pfs_handle *model)
{
	struct pfs_handle *handle = malloc(sizeof(*handle));
	if (!handle) {
		pfs_handle_deinit(model);
		return NULL;
	}
	*handle = *model;
	pthread_mutex_lock(&handles->mutex);
	LIST_INSERT_HEAD(&handles->list, handle, link);
	pthread_mutex_unlock(&handles->mutex);
	return handle;
}

void pfs_handle_close(struct pfs_handles *handles, struct pfs_handle *handle)
{
	pthread_mutex_lock(&handles->mutex);
	LIST_REMOVE(handle, link);
	pthread_mutex_unlock(&handles->mutex);
	pfs_handle_deinit(handle);
	free(handle);
}

struct pfs_version *pfs_version_being_read(struct pfs_handles *handles,
					   const struct pfs_inode *inode)
{
	struct pfs_version *version = NULL;
	pthread_mutex_lock(&handles->mutex);
	for (struct pfs_handle *at = LIST_FIRST(&handles->list); at; at = LIST_NEXT(at, link)) {
		if (at->inode == inode && (at->version || at->growing)) {
			version = at->growing ? pfs_growing_version(at->growing)
					      : pfs_retain(at->version);
			break;
		}
	}
	pthread_mutex_unlock(&handles->mutex);
	return version;
}

bool pfs_private_size(struct pfs_handles *handles, const struct pfs_inode *inode, pid_t thread,
		      uint64_t *size)
{
	bool found = false;
	pthread_mutex_lock(&handles->mutex);
	for (struct pfs_handle *at = LIST_FIRST(&handles->list); at; at = LIST_NEXT(at, link)) {
		found = at->inode == inode &&
			(inode->kind == PFS_REPORT || (at->draft && at->opener == thread));
		if (found) {
			*size = at->draft ? pfs_draft_size(at->draft) : at->text.size;
			break;
		}
	}
	pthread_mutex_unlock(&handles->mutex);
	return found;
}

size_t pfs_count_sibling_drafts(struct pfs_handles *handles, const struct pfs_handle *handle)
{
	size_t count = 0;
	pthread_mutex_lock(&handles->mutex);
	for (struct pfs_handle *at = LIST_FIRST(&handles->list); at; at = LIST_NEXT(at, link))
		count += at->draft && pfs_draft_is_sibling(at->draft, handle->draft);
	pthread_mutex_unlock(&handles->mutex);
	return count;
}

uint64_t pfs_serial_being_edited(struct pfs_handles *handles, pid_t thread, uint64_t otherwise)
{
	uint64_t serial = otherwise;
	pthread_mutex_lock(&handles->mutex);
	for (struct pfs_handle *at = LIST_FIRST(&handles->list); at; at = LIST_NEXT(at, link)) {
		if (at->opener == thread && at->version && at->inode->kind == PFS_WRITABLE &&
		    at->version->serial < serial)
			serial = at->version->serial;
	}
	pthread_mutex_unlock(&handles->mutex);
	return serial;
}
