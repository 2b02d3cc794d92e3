#include "inodes.h"

#include <search.h>
#include <stdlib.h>

struct inode {
	struct pd_node *node;
	fuse_ino_t number;
};

static int compare_nodes(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct inode *)a)->node;
	uintptr_t right = (uintptr_t)((const struct inode *)b)->node;
	return (left > right) - (left < right);
}

static int compare_numbers(const void *a, const void *b)
{
	fuse_ino_t left = ((const struct inode *)a)->number;
	fuse_ino_t right = ((const struct inode *)b)->number;
	return (left > right) - (left < right);
}

void pfs_inodes_init(struct pfs_inodes *inodes, struct pd_node *root)
{
	*inodes = (struct pfs_inodes){ PTHREAD_MUTEX_INITIALIZER, root, .last = FUSE_ROOT_ID };
}

static void keep(void *inode)
{
}

void pfs_inodes_deinit(struct pfs_inodes *inodes)
{
	tdestroy(inodes->by_node, keep);
	tdestroy(inodes->by_number, free);
}

static fuse_ino_t add(struct pfs_inodes *inodes, struct pd_node *node)
{
	struct inode *inode = malloc(sizeof(*inode));
	if (!inode)
		return 0;
	*inode = (struct inode){ node, ++inodes->last };
	if (!tsearch(inode, &inodes->by_number, compare_numbers)) {
		free(inode);
		return 0;
	}
	return tsearch(inode, &inodes->by_node, compare_nodes) ? inodes->last : 0;
}

fuse_ino_t pfs_number_of(struct pfs_inodes *inodes, struct pd_node *node)
{
	if (node == inodes->root)
		return FUSE_ROOT_ID;
	struct inode key = { .node = node };
	pthread_mutex_lock(&inodes->mutex);
	struct inode **found = tfind(&key, &inodes->by_node, compare_nodes);
	fuse_ino_t number = found ? (*found)->number : add(inodes, node);
	pthread_mutex_unlock(&inodes->mutex);
	return number;
}

struct pd_node *pfs_node_of(struct pfs_inodes *inodes, fuse_ino_t number)
{
	struct inode key = { .number = number };
	pthread_mutex_lock(&inodes->mutex);
	struct inode **found = tfind(&key, &inodes->by_number, compare_numbers);
	struct pd_node *node = found ? (*found)->node : inodes->root;
	pthread_mutex_unlock(&inodes->mutex);
	return node;
}
