/*
 * perffs: a perf.data capture as a tree of text files.
 *
 *   arguments.c   the command line
 *   message.c     what the user is told of a failure
 *   print.c       ls and cat
 *   mount.c       setting a mount up, and taking it down
 *   operations.c  the answers to the kernel's requests
 *   inodes.c      the numbers by which the kernel knows the tree's nodes
 */
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "mount.h"
#include "print.h"

/* Chunks come and go by the thousand; handing each back to the kernel costs a page fault a page. */
static void keep_freed_buffers(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

static struct pd_capture *open_capture(const struct pfs_arguments *arguments)
{
	struct pd_job job = { 0 };
	bool standard_input = strcmp(arguments->capture, "-") == 0;
	if (standard_input && isatty(STDIN_FILENO)) {
		pfs_complain("-",
			     "standard input is a terminal; pipe a capture in, or name a file");
		return NULL;
	}
	struct pd_capture *capture =
		standard_input ? pd_open_fd(STDIN_FILENO, arguments->options, &job)
			       : pd_open(arguments->capture, arguments->options, &job);
	if (!capture && job.error.os_error == EACCES)
		pfs_complain(arguments->capture,
			     "%s; perf lets only the recording user read it, "
			     "so take it over with sudo chown",
			     job.error.message);
	else if (!capture)
		pfs_complain_of(arguments->capture, NULL, &job.error);
	return capture;
}

int main(int argc, char **argv)
{
	static int (*const commands[])(struct pd_capture *, const struct pfs_arguments *) = {
		[PFS_MOUNT] = pfs_mount,
		[PFS_LS] = pfs_ls,
		[PFS_CAT] = pfs_cat,
	};
	struct pfs_arguments arguments;
	keep_freed_buffers();
	pfs_parse_arguments(argc, argv, &arguments);
	struct pd_capture *capture = open_capture(&arguments);
	int status = capture ? commands[arguments.command](capture, &arguments) : PFS_EXIT_FAILURE;
	pd_close(capture);
	pfs_arguments_deinit(&arguments);
	return status;
}
