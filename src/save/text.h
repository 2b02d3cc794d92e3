/* The content of a small file, in memory. It starts zeroed. */
#pragma once

#include <perfdata.h>

/** As the offset of a write: wherever the text ends. */
#define PFS_APPEND UINT64_MAX

struct pfs_text {
	char *data;
	size_t size;
	size_t capacity;
};

/* These four return false when memory runs out. A gap is filled with zeros, as in a file. */
bool pfs_text_resize(struct pfs_text *text, size_t size);
bool pfs_text_put(struct pfs_text *text, size_t offset, const void *data, size_t size);
bool pfs_text_append(struct pfs_text *text, const void *data, size_t size);
bool pfs_text_slice(const struct pfs_text *text, uint64_t offset, size_t size,
		    struct pfs_text *copy);

/** Appends a file of the tree, or a link's target. Fails past PD_MAX_SAVED_TEXT. */
bool pfs_text_load(struct pfs_text *text, struct pd_node *node, struct pd_job *job);

/** Whether a text may grow to this size and still be saved. */
bool pfs_check_text_size(uint64_t size, struct pd_job *job);

bool pfs_text_equal(const struct pfs_text *a, const struct pfs_text *b);
void pfs_text_deinit(struct pfs_text *text);
