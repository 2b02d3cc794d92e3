#include "cli/print.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

enum {
	READ_SIZE = 128 << 10
};

struct names {
	const char **items;
	size_t count;
	size_t capacity;
};

static bool count_entry(void *context, struct pd_node *entry)
{
	struct names *names = context;
	names->capacity++;
	return true;
}

static bool keep_entry(void *context, struct pd_node *entry)
{
	struct names *names = context;
	names->items[names->count++] = pd_node_name(entry);
	return names->count < names->capacity;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/** Prints the entries as ls does in the C locale. */
static bool list_directory(struct pd_node *directory, struct pd_job *job)
{
	struct names names = { 0 };
	if (!pd_list(directory, count_entry, &names, job))
		return false;
	names.items = calloc(names.capacity + 1, sizeof(*names.items));
	if (!names.items)
		return pfs_fail_memory(job);
	bool ok = pd_list(directory, keep_entry, &names, job);
	qsort(names.items, names.count, sizeof(*names.items), compare_names);
	for (size_t i = 0; ok && i < names.count; i++)
		puts(names.items[i]);
	free(names.items);
	return ok;
}

int pfs_ls(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	const char *path = arguments->operand_count ? arguments->operands[0] : "/";
	struct pd_job job = { 0 };
	struct pd_node *node = pd_lookup(pd_root(capture), path, &job);
	if (node && pd_node_kind(node) != PD_DIRECTORY)
		puts(path);
	else if (!node || !list_directory(node, &job))
		pfs_complain_of(arguments->capture, path, &job.error);
	return job.error.cause == PD_OK ? pfs_finish_output() : PFS_EXIT_FAILURE;
}

static void keep_target(void *context, const void *data, size_t size)
{
	snprintf(context, PATH_MAX, "%.*s", (int)size, (const char *)data);
}

static struct pd_node *follow(struct pd_node *link, struct pd_job *job)
{
	char target[PATH_MAX];
	struct pd_file *file = pd_file_open(link, job);
	bool ok = file && pd_file_read(file, 0, PATH_MAX - 1, keep_target, target, job);
	pd_file_close(file);
	return ok ? pd_lookup(pd_node_parent(link), target, job) : NULL;
}

static void print_bytes(void *context, const void *data, size_t size)
{
	size_t *printed = context;
	*printed = fwrite(data, 1, size, stdout);
}

static bool print_file(struct pd_capture *capture, const char *path, struct pd_job *job)
{
	struct pd_node *node = pd_lookup(pd_root(capture), path, job);
	if (node && pd_node_kind(node) == PD_LINK)
		node = follow(node, job);
	struct pd_file *file = node ? pd_file_open(node, job) : NULL;
	bool ok = file;
	size_t printed = READ_SIZE;
	for (uint64_t offset = 0; ok && printed == READ_SIZE; offset += READ_SIZE)
		ok = pd_file_read(file, offset, READ_SIZE, print_bytes, &printed, job);
	pd_file_close(file);
	return ok;
}

int pfs_cat(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	int status = EXIT_SUCCESS;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (int i = 0; i < arguments->operand_count && !ferror(stdout); i++) {
		struct pd_job job = { 0 };
		if (!print_file(capture, arguments->operands[i], &job)) {
			pfs_complain_of(arguments->capture, arguments->operands[i], &job.error);
			status = PFS_EXIT_FAILURE;
		}
	}
	return pfs_finish_output() ?: status;
}
