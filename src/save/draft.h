/*
 * `buildids` or `filenames`, open for writing: a private text, and the rules for when it is saved.
 *
 * RELEASE comes too late for the next command and its error reaches nobody, so the text is saved
 * when the process that opened it closes its last descriptor, or at fsync. That can happen more
 * than once. Each save is therefore worked out from the version at open, which comes back if a
 * later one fails.
 *
 * Calls that return int give 0 or an errno value, and have reported the reason in `last-save`.
 */
#pragma once

#include "fuse/caller.h"
#include "save/saver.h"

struct pfs_draft;

/** Takes the flags of open(2). The name must outlive the draft. */
int pfs_draft_create(struct pfs_saver *saver, const char *name, int flags, pid_t thread,
		     struct pfs_draft **draft, struct pd_job *job);
void pfs_draft_destroy(struct pfs_draft *draft);

/** Checks the whole lines so far. If they prove the text bad, this call and all later ones fail. */
int pfs_draft_write(struct pfs_draft *draft, uint64_t offset, const char *data, size_t size,
		    pid_t thread, struct pd_job *job);
int pfs_draft_truncate(struct pfs_draft *draft, uint64_t size, struct pd_job *job);

/** Copies up to `size` bytes. False when memory runs out. */
bool pfs_draft_read(struct pfs_draft *draft, uint64_t offset, size_t size, struct pfs_text *copy);
uint64_t pfs_draft_size(const struct pfs_draft *draft);

/** Whether the first is another draft of the same file and opener, which still has it open. */
bool pfs_draft_is_sibling(const struct pfs_draft *other, const struct pfs_draft *draft);

/**
 * A thread closes a descriptor. The kernel does not say whether that is a duplicate, as a shell
 * makes for each redirection, so the thread's other descriptors are counted.
 */
struct pfs_closing {
	pid_t thread;
	struct pfs_file_id file;
	size_t siblings; /* Each of those drafts accounts for one descriptor. */
};

int pfs_draft_flush(struct pfs_draft *draft, const struct pfs_closing *closing, struct pd_job *job);

/** Saves at fsync, by which the writer says that its text is whole. */
int pfs_draft_sync(struct pfs_draft *draft, struct pd_job *job);

/** Saves what a child wrote that outlasted the opener. */
void pfs_draft_release(struct pfs_draft *draft);
