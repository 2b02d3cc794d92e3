#include "fuse/inodes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
	EVICTABLE_BYTES = 8 << 20,
	OVERHEAD = 80 /* Of malloc and of the two trees. */
};

static int compare_paths(const void *a, const void *b)
{
	const struct pfs_inode *left = a;
	const struct pfs_inode *right = b;
	if (left->serial != right->serial)
		return left->serial < right->serial ? -1 : 1;
	return strcmp(left->path, right->path);
}

static int compare_numbers(const void *a, const void *b)
{
	const struct pfs_inode *left = a;
	const struct pfs_inode *right = b;
	return (left->number > right->number) - (left->number < right->number);
}

void pfs_inodes_init(struct pfs_inodes *inodes)
{
	*inodes = (struct pfs_inodes){ PTHREAD_MUTEX_INITIALIZER,
				       { PFS_DIRECTORY, "", .number = FUSE_ROOT_ID },
				       .last_number = FUSE_ROOT_ID };
	TAILQ_INIT(&inodes->evictable);
}

static void leave_alone(void *inode)
{
}

void pfs_inodes_deinit(struct pfs_inodes *inodes)
{
	tdestroy(inodes->by_number, leave_alone);
	tdestroy(inodes->by_path, free);
}

static bool is_evictable(const struct pfs_inode *inode)
{
	return inode->holds == 0 && strncmp(inode->path, "where/", strlen("where/")) == 0;
}

static size_t footprint(const struct pfs_inode *inode)
{
	return sizeof(*inode) + strlen(inode->path) + OVERHEAD;
}

/** Takes a node out of the queue while it changes. */
static void begin_use(struct pfs_inodes *inodes, struct pfs_inode *inode)
{
	if (!is_evictable(inode))
		return;
	TAILQ_REMOVE(&inodes->evictable, inode, link);
	inodes->evictable_bytes -= footprint(inode);
}

static void destroy(struct pfs_inodes *inodes, struct pfs_inode *inode)
{
	tdelete(inode, &inodes->by_path, compare_paths);
	tdelete(inode, &inodes->by_number, compare_numbers);
	free(inode);
}

static void end_use(struct pfs_inodes *inodes, struct pfs_inode *inode)
{
	if (inode->lookups == 0 && inode->holds == 0) {
		destroy(inodes, inode);
	} else if (is_evictable(inode)) {
		TAILQ_INSERT_TAIL(&inodes->evictable, inode, link);
		inodes->evictable_bytes += footprint(inode);
	}
}

static void make_room(struct pfs_inodes *inodes)
{
	for (struct pfs_inode *next = TAILQ_FIRST(&inodes->evictable);
	     next && inodes->evictable_bytes > EVICTABLE_BYTES;) {
		struct pfs_inode *oldest = next;
		next = TAILQ_NEXT(oldest, link);
		begin_use(inodes, oldest);
		destroy(inodes, oldest);
	}
}

/* These three begin a use of the node that they give. */

static struct pfs_inode *find(struct pfs_inodes *inodes, const struct pfs_inode *model, void **tree,
			      int (*compare)(const void *, const void *))
{
	struct pfs_inode **found = tfind(model, tree, compare);
	if (found)
		begin_use(inodes, *found);
	return found ? *found : NULL;
}

static struct pfs_inode *find_number(struct pfs_inodes *inodes, fuse_ino_t number)
{
	return find(inodes, &(struct pfs_inode){ .number = number }, &inodes->by_number,
		    compare_numbers);
}

static struct pfs_inode *add(struct pfs_inodes *inodes, const struct pfs_inode *model)
{
	size_t size = strlen(model->path) + 1;
	struct pfs_inode *inode = malloc(sizeof(*inode) + size);
	if (!inode)
		return NULL;
	*inode = (struct pfs_inode){ model->kind, memcpy(inode + 1, model->path, size),
				     model->serial, inodes, ++inodes->last_number };
	if (tsearch(inode, &inodes->by_path, compare_paths) &&
	    tsearch(inode, &inodes->by_number, compare_numbers))
		return inode;
	destroy(inodes, inode);
	return NULL;
}

fuse_ino_t pfs_remember(struct pfs_inodes *inodes, const struct pfs_inode *model)
{
	pthread_mutex_lock(&inodes->mutex);
	make_room(inodes);
	struct pfs_inode *inode =
		find(inodes, model, &inodes->by_path, compare_paths) ?: add(inodes, model);
	fuse_ino_t number = inode ? inode->number : 0;
	if (inode) {
		inode->lookups++;
		end_use(inodes, inode);
	}
	pthread_mutex_unlock(&inodes->mutex);
	return number;
}

void pfs_forget(struct pfs_inodes *inodes, fuse_ino_t number, uint64_t lookups)
{
	pthread_mutex_lock(&inodes->mutex);
	struct pfs_inode *inode = find_number(inodes, number);
	if (inode) {
		inode->lookups -= lookups;
		end_use(inodes, inode);
	}
	pthread_mutex_unlock(&inodes->mutex);
}

struct pfs_inode *pfs_hold(struct pfs_inodes *inodes, fuse_ino_t number)
{
	if (number == FUSE_ROOT_ID)
		return &inodes->root;
	pthread_mutex_lock(&inodes->mutex);
	struct pfs_inode *inode = find_number(inodes, number);
	if (inode)
		inode->holds++;
	pthread_mutex_unlock(&inodes->mutex);
	return inode;
}

void pfs_drop(struct pfs_inode *inode)
{
	/* The root is in no table. */
	struct pfs_inodes *inodes = inode ? inode->table : NULL;
	if (!inodes)
		return;
	pthread_mutex_lock(&inodes->mutex);
	inode->holds--;
	end_use(inodes, inode);
	pthread_mutex_unlock(&inodes->mutex);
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
