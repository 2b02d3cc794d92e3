#include "fuse/caller.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	FIELD_NAME = 2,
	FIELD_FLAGS = 9,
	FIELD_START_TIME = 22,
	FIELD_EXIT_CODE = 52,
	PF_SIGNALED = 0x400
};

struct proc_file {
	char text[8192];
};

static bool read_proc(pid_t thread, const char *name, struct proc_file *file)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", thread, thread, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t size = read(fd, file->text, sizeof(file->text) - 1);
	close(fd);
	file->text[size > 0 ? size : 0] = '\0';
	return size > 0;
}

static unsigned long long stat_field(const struct proc_file *stat, int number)
{
	/* The name, in brackets, may hold spaces and brackets itself. */
	const char *at = strrchr(stat->text, ')');
	for (int field = FIELD_NAME; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

static unsigned long long status_field(const struct proc_file *status, const char *key, int base)
{
	const char *at = strstr(status->text, key);
	return at ? strtoull(at + strlen(key), NULL, base) : 0;
}

struct pfs_process pfs_process_of(pid_t thread)
{
	struct pfs_process process = { thread };
	struct proc_file file;
	if (read_proc(thread, "status", &file))
		process.id = (pid_t)status_field(&file, "\nTgid:", 10);
	if (read_proc(process.id, "stat", &file))
		process.start = stat_field(&file, FIELD_START_TIME);
	return process;
}

bool pfs_is_being_killed(pid_t thread)
{
	/* The flag alone is not enough: exit() sets it on the process's other threads. */
	struct proc_file stat;
	return read_proc(thread, "stat", &stat) && stat_field(&stat, FIELD_FLAGS) & PF_SIGNALED &&
	       WIFSIGNALED((int)stat_field(&stat, FIELD_EXIT_CODE));
}

static unsigned long long bit_of(int signal_number)
{
	return 1ULL << (signal_number - 1);
}

bool pfs_is_asked_to_end(pid_t thread)
{
	struct proc_file status;
	if (!read_proc(thread, "status", &status))
		return true;
	/* Any signal that is fatal to the process shows as SIGKILL. */
	unsigned long long ending = bit_of(SIGKILL) | bit_of(SIGINT) | bit_of(SIGTERM) |
				    bit_of(SIGHUP) | bit_of(SIGQUIT);
	return (status_field(&status, "\nSigPnd:", 16) | status_field(&status, "\nShdPnd:", 16)) &
	       ending;
}

bool pfs_identify(int directory, const char *path, struct pfs_file_id *id)
{
	struct statx status;
	if (statx(directory, path, AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
		return false;
	*id = (struct pfs_file_id){ makedev(status.stx_dev_major, status.stx_dev_minor),
				    status.stx_ino };
	return true;
}

static bool writes_to(int descriptors, const char *number, struct pfs_file_id file)
{
	/* The link's own mode is that of the descriptor. */
	struct stat link;
	struct pfs_file_id id;
	return fstatat(descriptors, number, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
	       link.st_mode & S_IWUSR && pfs_identify(descriptors, number, &id) &&
	       id.device == file.device && id.inode == file.inode;
}

size_t pfs_count_descriptors(pid_t thread, struct pfs_file_id file)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/fd", thread);
	DIR *descriptors = opendir(path);
	if (!descriptors)
		return 0;
	size_t count = 0;
	for (const struct dirent *entry; (entry = readdir(descriptors));)
		count += writes_to(dirfd(descriptors), entry->d_name, file);
	closedir(descriptors);
	return count;
}

bool pfs_is_own_thread(pid_t thread)
{
	return tgkill(getpid(), thread, 0) == 0;
}
