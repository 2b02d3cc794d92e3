#include "cli/paths.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

static bool add_match(struct pfs_matches *matches, struct pd_node *node, const char *folder,
		      const char *name, struct pd_job *job)
{
	struct pfs_match *items = matches->items;
	if (matches->count == matches->capacity) {
		items = reallocarray(items, 2 * matches->count + 1, sizeof(*items));
		if (!items)
			return pfs_fail_memory(job);
		matches->items = items;
		matches->capacity = 2 * matches->count + 1;
	}
	items[matches->count].node = node;
	if (asprintf(&items[matches->count].path, "%s%s%s", folder, *folder ? "/" : "", name) < 0)
		return pfs_fail_memory(job);
	matches->count++;
	return true;
}

void pfs_matches_deinit(struct pfs_matches *matches)
{
	for (size_t i = 0; i < matches->count; i++)
		free(matches->items[i].path);
	free(matches->items);
	*matches = (struct pfs_matches){ 0 };
}

struct listing {
	struct pfs_matches *entries;
	struct pd_job *job;
};

static bool keep_entry(void *context, struct pd_node *entry)
{
	const struct listing *listing = context;
	return add_match(listing->entries, entry, "", pd_node_name(entry), listing->job);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct pfs_match *)a)->path, ((const struct pfs_match *)b)->path);
}

bool pfs_list_entries(struct pd_node *directory, struct pfs_matches *entries, struct pd_job *job)
{
	pd_list(directory, keep_entry, &(struct listing){ entries, job }, job);
	if (entries->count)
		qsort(entries->items, entries->count, sizeof(*entries->items), compare_paths);
	return job->error.cause == PD_OK;
}

static void keep_target(void *context, const void *data, size_t size)
{
	snprintf(context, PATH_MAX, "%.*s", (int)size, (const char *)data);
}

/** No link in the tree leads to another. */
static bool add_followed(struct pfs_matches *matches, struct pd_node *node, const char *folder,
			 const char *name, struct pd_job *job)
{
	if (pd_node_kind(node) == PD_LINK) {
		char target[PATH_MAX];
		struct pd_file *file = pd_file_open(node, job);
		bool ok = file && pd_file_read(file, 0, PATH_MAX - 1, keep_target, target, job);
		pd_file_close(file);
		node = ok ? pd_lookup(pd_node_parent(node), target, job) : NULL;
	}
	return node && add_match(matches, node, folder, name, job);
}

static bool add_globbed(struct pfs_matches *matches, const struct pfs_match *directory,
			const char *glob, struct pd_job *job)
{
	struct pfs_matches entries = { 0 };
	bool ok = pfs_list_entries(directory->node, &entries, job);
	for (const struct pfs_match *entry = entries.items;
	     ok && entry && entry < entries.items + entries.count; entry++) {
		if (fnmatch(glob, entry->path, 0) == 0)
			ok = add_followed(matches, entry->node, directory->path, entry->path, job);
	}
	pfs_matches_deinit(&entries);
	return ok;
}

/** Goes one name down from each match. If none has it, the error says so. */
static bool descend(struct pfs_matches *matches, const char *name, struct pd_job *job)
{
	struct pfs_matches below = { 0 };
	struct pd_error absence = { 0 };
	for (size_t i = 0; i < matches->count && job->error.cause == PD_OK; i++) {
		const struct pfs_match *match = &matches->items[i];
		struct pd_node *node = pd_lookup(match->node, name, job);
		if (node) {
			add_followed(&below, node, match->path, name, job);
		} else if (job->error.cause == PD_NOT_FOUND) {
			absence = job->error;
			job->error = (struct pd_error){ 0 };
			if (strpbrk(name, "*?[") && pd_node_kind(match->node) == PD_DIRECTORY)
				add_globbed(&below, match, name, job);
		}
	}
	if (below.count == 0 && job->error.cause == PD_OK)
		job->error = absence;
	pfs_matches_deinit(matches);
	*matches = below;
	return job->error.cause == PD_OK;
}

bool pfs_expand_path(struct pd_capture *capture, const char *path, struct pfs_matches *matches,
		     struct pd_job *job)
{
	char *copy = strdup(path);
	if (!copy)
		return pfs_fail_memory(job);
	bool ok = add_match(matches, pd_root(capture), "", "", job);
	char *rest = copy;
	for (const char *name; ok && (name = strsep(&rest, "/"));)
		ok = !*name || descend(matches, name, job);
	/* Like a shell, it leaves a path without a glob as it was typed. */
	if (ok && !strpbrk(path, "*?[")) {
		free(matches->items[0].path);
		matches->items[0].path = memcpy(copy, path, strlen(path) + 1);
	} else {
		free(copy);
	}
	return ok;
}
