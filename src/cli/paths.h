/* Finding what a path on the command line names, as a shell would in a mount. */
#pragma once

#include "cli/arguments.h"

struct pfs_match {
	struct pd_node *node; /* A link at the path's end has been followed. */
	char *path;
};

/** Starts zeroed. */
struct pfs_matches {
	struct pfs_match *items;
	size_t count;
	size_t capacity;
};

/**
 * Adds what the path names, in the order of the C locale. A name that exists means itself, so
 * brackets in an event's name and wildcards in a filter need no quoting; any other is a glob.
 */
bool pfs_expand_path(struct pd_capture *capture, const char *path, struct pfs_matches *matches,
		     struct pd_job *job);

/** Adds a directory's entries, with their names as paths, and without following links. */
bool pfs_list_entries(struct pd_node *directory, struct pfs_matches *entries, struct pd_job *job);

void pfs_matches_deinit(struct pfs_matches *matches);
