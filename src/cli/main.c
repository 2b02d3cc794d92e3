/*
 * perffs: a perf.data capture as a tree of text files.
 *
 * The command
 *   arguments.c    the command line          message.c      failures, and telling the user
 *   print.c        ls and cat                write.c        write
 *   target.c       whether saves can be made text.c         a small file in memory
 * A mount
 *   mount.c        from start to end         mount_point.c  the directory that it covers
 *   session.c      libfuse and the daemon    permissions.c  who may read the tree
 * The kernel's requests
 *   filesystem.c   their table               attributes.c   lookup and stat
 *   files.c        open, read and write      listing.c      open directories
 *   names.c        create, rename, unlink    caller.c       the process that asks
 *   inodes.c       what the kernel knows     handles.c      what is open
 * Saves
 *   draft.c        a file being written      scratch.c      editors' own files
 *   saver.c        one save at a time        versions.c     the capture before and after
 *   last_save.c    the report                hidden.c       a removed file's name
 * -o follow
 *   follower.c     keeping up                pump.c         a pipe that has not ended
 *   growing.c      an open file that grows
 */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/print.h"
#include "cli/write.h"
#include "fuse/mount.h"

/* Chunks come and go by the thousand; handing each back to the kernel costs a page fault a page. */
static void keep_freed_buffers(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

/* The capture must not get the number of a closed stream. Using the stream still fails. */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
	}
}

static struct pd_capture *open_capture(const struct pfs_arguments *arguments, struct pfs_pump *pump)
{
	struct pd_job job = { 0 };
	bool standard_input = strcmp(arguments->capture, "-") == 0;
	if (standard_input && isatty(STDIN_FILENO)) {
		pfs_complain("-",
			     "standard input is a terminal; pipe a capture in, or name a file");
		return NULL;
	}
	struct pd_capture *capture;
	if (arguments->follow && pfs_is_pipe(arguments->capture))
		capture = pfs_pump_open(pump, arguments->capture, arguments->options, &job);
	else if (standard_input)
		capture = pd_open_fd(STDIN_FILENO, arguments->options, &job);
	else
		capture = pd_open(arguments->capture, arguments->options, &job);
	if (!capture && job.error.os_error == EACCES)
		pfs_complain(arguments->capture,
			     "%s; perf lets only the recording user read it, "
			     "so take it over with sudo chown",
			     job.error.message);
	else if (!capture)
		pfs_complain_of(arguments->capture, NULL, &job.error);
	return capture;
}

/** Takes over the capture. */
static int run(struct pd_capture *capture, struct pfs_pump *pump,
	       const struct pfs_arguments *arguments)
{
	static int (*const commands[])(struct pd_capture *, const struct pfs_arguments *) = {
		[PFS_LS] = pfs_ls,
		[PFS_CAT] = pfs_cat,
		[PFS_WRITE] = pfs_write,
	};
	if (arguments->command == PFS_MOUNT)
		return pfs_mount(capture, pump, arguments);
	int status = commands[arguments->command](capture, arguments);
	pd_close(capture);
	return status;
}

/* The daemon leaves its working directory, and makes its temporary files later. */
static void anchor_temporary_folder(void)
{
	char *folder = realpath(getenv("TMPDIR") ?: "", NULL);
	if (folder)
		setenv("TMPDIR", folder, true);
	free(folder);
}

int main(int argc, char **argv)
{
	struct pfs_arguments arguments;
	fill_standard_streams();
	keep_freed_buffers();
	anchor_temporary_folder();
	/* A write past `ulimit -f` then fails, like one to a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	pfs_parse_arguments(argc, argv, &arguments);
	struct pfs_pump pump = PFS_NO_PUMP;
	struct pd_capture *capture = open_capture(&arguments, &pump);
	int status = capture ? run(capture, &pump, &arguments) : PFS_EXIT_FAILURE;
	pfs_pump_deinit(&pump);
	pfs_arguments_deinit(&arguments);
	return status;
}
