/*
 * The nodes that the kernel knows, each until it says FORGET.
 *
 * A node is a path, and holds no version, so what the kernel keeps in its cache costs next to
 * nothing. A directory stays one node across saves, and so a shell that is inside it sees each new
 * capture. A file is a new node in each version, and so an open one keeps its old size.
 *
 * There is no end to filters, and the kernel forgets only when memory is short. So past a budget,
 * the nodes under filters that have gone unused for longest are evicted. A path then gets a new
 * node when it is next looked up, and only a working directory can be left with the old.
 */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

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

	/* The table's own: */
	struct pfs_inodes *table;
	fuse_ino_t number; /* Never used twice. */
	uint64_t lookups;
	size_t holds;
	TAILQ_ENTRY(pfs_inode) link;
};

struct pfs_inodes {
	pthread_mutex_t mutex;
	struct pfs_inode root;
	void *by_path; /* These two are for tsearch(). */
	void *by_number;
	fuse_ino_t last_number;
	TAILQ_HEAD(, pfs_inode) evictable; /* The least recently used comes first. */
	size_t evictable_bytes;
};

void pfs_inodes_init(struct pfs_inodes *inodes);
void pfs_inodes_deinit(struct pfs_inodes *inodes);

/** Counts a lookup of the node that is like the model, and gives its number; 0 if memory is out. */
fuse_ino_t pfs_remember(struct pfs_inodes *inodes, const struct pfs_inode *model);
void pfs_forget(struct pfs_inodes *inodes, fuse_ino_t number, uint64_t lookups);

/** Keeps a node until pfs_drop(). NULL if it has been evicted. */
struct pfs_inode *pfs_hold(struct pfs_inodes *inodes, fuse_ino_t number);
void pfs_drop(struct pfs_inode *inode);

/** For a variable that points to a held node, or is NULL. */
#define PFS_AUTO_DROP __attribute__((cleanup(pfs_drop_variable)))

static inline void pfs_drop_variable(struct pfs_inode *const *variable)
{
	pfs_drop(*variable);
}

/** The st_ino that programs see. It stays the same across saves, which editors check. */
ino_t pfs_public_number(const struct pfs_inode *inode);
