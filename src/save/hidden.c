#include "save/hidden.h"

#include <stdio.h>
#include <string.h>

/* All processes outside our PID namespace count as one, and would lose the name for good. */
enum {
	SECONDS_HIDDEN_FROM_OTHER_NAMESPACES = 2
};

void pfs_hide(struct pfs_hidden *hidden, const char *name, pid_t thread)
{
	struct pfs_hidden_name entry = { .from = pfs_process_of(thread), .since = time(NULL) };
	snprintf(entry.name, sizeof(entry.name), "%s", name);
	pthread_mutex_lock(&hidden->mutex);
	hidden->names[hidden->count++ % PFS_MAX_HIDDEN] = entry;
	pthread_mutex_unlock(&hidden->mutex);
}

static struct pfs_hidden_name *find(struct pfs_hidden *hidden, const char *name,
				    struct pfs_process process)
{
	time_t oldest = process.id ? 0 : time(NULL) - SECONDS_HIDDEN_FROM_OTHER_NAMESPACES;
	for (size_t i = 0; i < PFS_MAX_HIDDEN; i++) {
		struct pfs_hidden_name *entry = &hidden->names[i];
		if (strcmp(entry->name, name) == 0 && pfs_same_process(entry->from, process) &&
		    entry->since >= oldest)
			return entry;
	}
	return NULL;
}

void pfs_unhide(struct pfs_hidden *hidden, const char *name, pid_t thread)
{
	struct pfs_process process = pfs_process_of(thread);
	pthread_mutex_lock(&hidden->mutex);
	struct pfs_hidden_name *entry = find(hidden, name, process);
	if (entry)
		entry->name[0] = '\0';
	pthread_mutex_unlock(&hidden->mutex);
}

bool pfs_is_hidden(struct pfs_hidden *hidden, const char *name, pid_t thread)
{
	struct pfs_process process = pfs_process_of(thread);
	pthread_mutex_lock(&hidden->mutex);
	bool found = find(hidden, name, process);
	pthread_mutex_unlock(&hidden->mutex);
	return found;
}
