#include "cli/print.h"

#include <stdlib.h>

#include "cli/message.h"
#include "cli/paths.h"

enum {
	READ_SIZE = 128 << 10
};

/** As ls does in the C locale. Among several matches, a directory has a heading. */
static bool list_match(const struct pfs_match *match, size_t number, size_t count,
		       struct pd_job *job)
{
	if (pd_node_kind(match->node) != PD_DIRECTORY) {
		puts(match->path);
		return true;
	}
	struct pfs_matches entries = { 0 };
	bool ok = pfs_list_entries(match->node, &entries, job);
	if (ok && count > 1)
		printf("%s%s:\n", number ? "\n" : "", match->path);
	for (size_t i = 0; ok && i < entries.count; i++)
		puts(entries.items[i].path);
	pfs_matches_deinit(&entries);
	return ok;
}

static void print_bytes(void *context, const void *data, size_t size)
{
	size_t *printed = context;
	*printed = fwrite(data, 1, size, stdout);
}

static bool print_match(const struct pfs_match *match, size_t number, size_t count,
			struct pd_job *job)
{
	struct pd_file *file = pd_file_open(match->node, job);
	bool ok = file;
	size_t printed = READ_SIZE;
	for (uint64_t offset = 0; ok && printed == READ_SIZE; offset += READ_SIZE)
		ok = pd_file_read(file, offset, READ_SIZE, print_bytes, &printed, job);
	pd_file_close(file);
	return ok;
}

/** Shows all that a path names, and complains of what it cannot. */
static bool show_path(struct pd_capture *capture, const char *capture_name, const char *path,
		      bool (*show)(const struct pfs_match *match, size_t number, size_t count,
				   struct pd_job *job))
{
	struct pfs_matches matches = { 0 };
	struct pd_job job = { 0 };
	bool found = pfs_expand_path(capture, path, &matches, &job);
	bool ok = found;
	if (!found)
		pfs_complain_of(capture_name, path, &job.error);
	for (size_t i = 0; found && i < matches.count && !ferror(stdout); i++) {
		job = (struct pd_job){ 0 };
		if (show(&matches.items[i], i, matches.count, &job))
			continue;
		pfs_complain_of(capture_name, matches.count > 1 ? matches.items[i].path : path,
				&job.error);
		ok = false;
	}
	pfs_matches_deinit(&matches);
	return ok;
}

int pfs_ls(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	const char *path = arguments->operand_count ? arguments->operands[0] : "/";
	return show_path(capture, arguments->capture, path, list_match) ? pfs_finish_output()
									: PFS_EXIT_FAILURE;
}

int pfs_cat(struct pd_capture *capture, const struct pfs_arguments *arguments)
{
	int status = EXIT_SUCCESS;
	setvbuf(stdout, NULL, _IONBF, 0);
	for (int i = 0; i < arguments->operand_count && !ferror(stdout); i++) {
		if (!show_path(capture, arguments->capture, arguments->operands[i], print_match))
			status = PFS_EXIT_FAILURE;
	}
	return pfs_finish_output() ?: status;
}
