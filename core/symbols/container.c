#include "symbols/container.h"

#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "symbols/whole_file.h"

enum {
	MAX_STATUS_SIZE = 1 << 20,
	START_TIME_FIELD = 22,
};

/** Empty if there is no such process. */
static const char *read_text(int32_t pid, const char *name, pd_buffer *text, struct pd_job *job)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRId32 "/%s", pid, name);
	text->count = 0;
	bool ok = pd_read_and_close(pd_open_kernel_file(path, &job->error), MAX_STATUS_SIZE, text,
				    job) &&
		  pd_append(text, "", 1, &job->error);
	return ok ? (const char *)text->items : "";
}

/** In nanoseconds after the boot. The second field is a name, with any spaces and brackets. */
static uint64_t start_time_in(const char *stat)
{
	const char *at = strrchr(stat, ')');
	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) * (PD_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

/** The line lists its pid in each namespace, the innermost last. */
static int32_t inner_pid_in(const char *status)
{
	const char *line = strstr(status, "\nNSpid:\t");
	const char *last = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;
	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

struct pd_container pd_container_of(const struct pd_evidence *evidence, int32_t pid,
				    struct pd_job *job)
{
	struct pd_container container = { 0 };
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRId32 "/ns/mnt", pid);
	struct stat theirs;
	struct stat ours;
	if (evidence->host == PD_DIFFERS || evidence->boot == PD_DIFFERS ||
	    stat(path, &theirs) != 0 || stat("/proc/self/ns/mnt", &ours) != 0)
		return container;
	PD_AUTO_FREE pd_buffer text = { 0 };
	uint64_t started = evidence->booted + start_time_in(read_text(pid, "stat", &text, job));
	if (evidence->written && started > evidence->written)
		return container;
	int32_t inner_pid = inner_pid_in(read_text(pid, "status", &text, job));
	if (inner_pid != pid || theirs.st_ino != ours.st_ino)
		container.inner_pid = inner_pid;
	snprintf(container.root, sizeof(container.root), "/proc/%" PRId32 "/root", pid);
	return container;
}
