#include "symbols/backup.h"

#include <stdio.h>
#include <unistd.h>

#include "format/analysis.h"
#include "symbols/finding.h"

static int open_backup(struct pd_capture *capture, struct stat *status, struct pd_job *job)
{
	const struct pd_binaries *binaries = pd_binaries_of(capture, job);
	char path[PATH_MAX];
	if (!binaries || !capture->path ||
	    (size_t)snprintf(path, sizeof(path), "%s.orig", capture->path) >= sizeof(path))
		return -1;
	return pd_open_regular(&binaries->places->opener, path, status, &job->error);
}

static uint64_t key_of(const struct pd_mapped_file *file)
{
	return pd_hash(file->name, pd_mix(pd_mix(file->inode) + file->generation));
}

static void destroy(void *files)
{
	pd_map_deinit((struct pd_map *)files);
	free(files);
}

/** The keys of its files; none if it is no capture. */
static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_map *files = pd_allocate(1, sizeof(*files), &job->error);
	struct stat status;
	int fd = files ? open_backup(capture, &status, job) : -1;
	if (fd < 0 && !pd_failed(&job->error))
		return files;
	struct pd_job reading = *job;
	struct pd_capture *backup = fd < 0 ? NULL : pd_open_fd(fd, NULL, &reading);
	const struct pd_tasks *tasks = backup ? pd_tasks_of(backup, &reading) : NULL;
	for (size_t i = 0; tasks && i < tasks->files.count; i++)
		(void)pd_map_add(files, key_of(&tasks->files.items[i]), &job->error);
	pd_close(backup);
	if (fd >= 0)
		close(fd);
	if (pd_pass_on_failure(&job->error, &reading.error) && !pd_failed(&job->error))
		return files;
	if (files)
		destroy(files);
	return NULL;
}

/** NULL if there is no backup from before the time, and on failure. */
static const struct pd_map *files_before(struct pd_capture *capture, uint64_t time,
					 struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	struct stat status;
	int fd = open_backup(capture, &status, job);
	if (fd < 0)
		return NULL;
	close(fd);
	return pd_nanoseconds(status.st_mtim) < time ? pd_analyse(capture, &analysis, 0, job)
						     : NULL;
}

bool pd_was_renamed(struct pd_capture *capture, const struct pd_mapped_file *file,
		    struct pd_job *job)
{
	const struct pd_map *files = files_before(capture, UINT64_MAX, job);
	return files && files->entries.count && !pd_map_find(files, key_of(file));
}

bool pd_was_in_backup_before(struct pd_capture *capture, const struct pd_mapped_file *file,
			     uint64_t time, struct pd_job *job)
{
	const struct pd_map *files = files_before(capture, time, job);
	return files && pd_map_find(files, key_of(file));
}
