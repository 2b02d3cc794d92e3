/* The numbers by which the kernel knows the tree's nodes. */
#pragma once

#include <fuse_lowlevel.h>
#include <perfdata.h>
#include <pthread.h>

struct pfs_inodes {
	pthread_mutex_t mutex;
	struct pd_node *root;
	void *by_node; /* Both are trees for tsearch(), of the same entries. */
	void *by_number;
	fuse_ino_t last;
};

void pfs_inodes_init(struct pfs_inodes *inodes, struct pd_node *root);
void pfs_inodes_deinit(struct pfs_inodes *inodes);

/** The node's number, given now if it has none; 0 when memory runs out. */
fuse_ino_t pfs_number_of(struct pfs_inodes *inodes, struct pd_node *node);

/** The node for a number that has been given out. */
struct pd_node *pfs_node_of(struct pfs_inodes *inodes, fuse_ino_t number);
