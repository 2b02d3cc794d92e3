#include "save/text.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

enum {
	LOAD_SIZE = 128 << 10
};

bool pfs_text_resize(struct pfs_text *text, size_t size)
{
	if (size > text->capacity || size < text->capacity / 4) {
		size_t capacity = size + size / 2 + 1;
		char *data = realloc(text->data, capacity);
		if (!data)
			return false;
		text->data = data;
		text->capacity = capacity;
	}
	if (size > text->size)
		memset(text->data + text->size, 0, size - text->size);
	text->size = size;
	return true;
}

bool pfs_text_put(struct pfs_text *text, size_t offset, const void *data, size_t size)
{
	if (size == 0)
		return true;
	if (offset + size > text->size && !pfs_text_resize(text, offset + size))
		return false;
	memcpy(text->data + offset, data, size);
	return true;
}

bool pfs_text_append(struct pfs_text *text, const void *data, size_t size)
{
	return pfs_text_put(text, text->size, data, size);
}

bool pfs_text_slice(const struct pfs_text *text, uint64_t offset, size_t size,
		    struct pfs_text *copy)
{
	if (offset >= text->size)
		return true;
	size_t left = text->size - offset;
	return pfs_text_append(copy, text->data + offset, left < size ? left : size);
}

struct loading {
	struct pfs_text *text;
	struct pd_job *job;
	size_t size; /* Of the last piece. */
};

static void keep_piece(void *context, const void *data, size_t size)
{
	struct loading *loading = context;
	loading->size = size;
	if (pfs_check_text_size(loading->text->size + size, loading->job) &&
	    !pfs_text_append(loading->text, data, size))
		pfs_fail_memory(loading->job);
}

bool pfs_text_load(struct pfs_text *text, struct pd_node *node, struct pd_job *job)
{
	struct loading loading = { text, job, LOAD_SIZE };
	struct pd_file *file = pd_file_open(node, job);
	for (uint64_t at = 0; !pfs_failed(job) && loading.size == LOAD_SIZE; at += LOAD_SIZE)
		pd_file_read(file, at, LOAD_SIZE, keep_piece, &loading, job);
	pd_file_close(file);
	return !pfs_failed(job);
}

bool pfs_check_text_size(uint64_t size, struct pd_job *job)
{
	return size <= PD_MAX_SAVED_TEXT ||
	       pfs_fail(job, PD_INVALID, "the text is longer than the limit of %zu MiB",
			PD_MAX_SAVED_TEXT >> 20);
}

bool pfs_text_equal(const struct pfs_text *a, const struct pfs_text *b)
{
	return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

void pfs_text_deinit(struct pfs_text *text)
{
	free(text->data);
	*text = (struct pfs_text){ 0 };
}
