/*
 * The nodes that the kernel knows, each until it says FORGET.
 *
 * A node is a path, and holds no version, so what the kernel keeps in its cache costs next to
 * nothing. A directory stays one node across saves, and so a shell that is inside it sees each new
 * capture. A file is a new node in each version, and so an open one keeps its old size.
 */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdbool.h>

enum pfs_kind {
	PFS_DIRECTORY,
	PFS_LINK,
	PFS_VIEW,     /* A file that can only be read. */
	PFS_GROWING,  /* The same, in file order, under -o follow. It is one node for a series. */
	PFS_WRITABLE, /* buildids or filenames. */
	PFS_REPORT,   /* last-save. */
	PFS_SCRATCH
};

struct pfs_inode {
	enum pfs_kind kind;
	const char *path; /* From the root; empty for the root itself and for a scratch file. */
	uint64_t serial; /* Of the version or the report; a scratch file's ID; 0 for a directory. */
	uint64_t lookups;
};

struct pfs_inodes {
	pthread_mutex_t mutex;
	struct pfs_inode root;
	void *tree; /* For tsearch(). */
};

void pfs_inodes_init(struct pfs_inodes *inodes);
void pfs_inodes_deinit(struct pfs_inodes *inodes);

/** Counts a lookup of the node that is like the model, and gives its number; 0 if memory is out. */
fuse_ino_t pfs_remember(struct pfs_inodes *inodes, const struct pfs_inode *model);
void pfs_forget(struct pfs_inodes *inodes, fuse_ino_t number, uint64_t lookups);

/** Valid while the kernel has a request or an open file on the node. */
struct pfs_inode *pfs_inode_of(struct pfs_inodes *inodes, fuse_ino_t number);

/** The st_ino that programs see. It stays the same across saves, which editors check. */
ino_t pfs_public_number(const struct pfs_inode *inode);
