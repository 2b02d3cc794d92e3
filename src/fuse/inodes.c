#include "fuse/inodes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
	const struct pfs_inode *left = a;
	const struct pfs_inode *right = b;
	if (left->serial != right->serial)
		return left->serial < right->serial ? -1 : 1;
	return strcmp(left->path, right->path);
}

void pfs_inodes_init(struct pfs_inodes *inodes)
{
	*inodes = (struct pfs_inodes){ PTHREAD_MUTEX_INITIALIZER, { PFS_DIRECTORY, "" } };
}

void pfs_inodes_deinit(struct pfs_inodes *inodes)
{
	tdestroy(inodes->tree, free);
}

static struct pfs_inode *add(struct pfs_inodes *inodes, const struct pfs_inode *model)
{
	size_t size = strlen(model->path) + 1;
	struct pfs_inode *inode = malloc(sizeof(*inode) + size);
	if (!inode)
		return NULL;
	*inode = (struct pfs_inode){ model->kind, memcpy(inode + 1, model->path, size),
				     model->serial };
	if (tsearch(inode, &inodes->tree, compare))
		return inode;
	free(inode);
	return NULL;
}

fuse_ino_t pfs_remember(struct pfs_inodes *inodes, const struct pfs_inode *model)
{
	pthread_mutex_lock(&inodes->mutex);
	struct pfs_inode **found = tfind(model, &inodes->tree, compare);
	struct pfs_inode *inode = found ? *found : add(inodes, model);
	if (inode)
		inode->lookups++;
	pthread_mutex_unlock(&inodes->mutex);
	return (uintptr_t)inode;
}

void pfs_forget(struct pfs_inodes *inodes, fuse_ino_t number, uint64_t lookups)
{
	if (number == FUSE_ROOT_ID)
		return;
	struct pfs_inode *inode = pfs_inode_of(inodes, number);
	pthread_mutex_lock(&inodes->mutex);
	inode->lookups -= lookups;
	if (inode->lookups == 0) {
		tdelete(inode, &inodes->tree, compare);
		free(inode);
	}
	pthread_mutex_unlock(&inodes->mutex);
}

struct pfs_inode *pfs_inode_of(struct pfs_inodes *inodes, fuse_ino_t number)
{
	if (number == FUSE_ROOT_ID)
		return &inodes->root;
	return (struct pfs_inode *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

ino_t pfs_public_number(const struct pfs_inode *inode)
{
	if (inode->kind == PFS_SCRATCH)
		return FUSE_ROOT_ID + inode->serial;
	/* FNV-1a, kept positive and clear of the small numbers above. */
	uint64_t hash = UINT64_C(0xcbf29ce484222325);
	for (const char *at = inode->path; *at; at++)
		hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
	return inode->path[0] ? hash >> 2 | UINT64_C(1) << 62 : FUSE_ROOT_ID;
}
