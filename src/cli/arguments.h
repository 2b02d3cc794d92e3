/* The command line. */
#pragma once

#include <perfdata.h>

enum {
	PFS_EXIT_FAILURE = 1,
	PFS_EXIT_USAGE = 2
};

enum pfs_command {
	PFS_MOUNT,
	PFS_LS,
	PFS_CAT,
	PFS_WRITE
};

struct pfs_arguments {
	enum pfs_command command;
	const char *capture;
	char *capture_path; /* Resolved, or NULL where there is no such file. */
	char **operands;    /* After the capture: the mount point, or paths in the tree. */
	int operand_count;
	bool foreground;
	bool read_only;
	bool no_backup;
	char *output; /* Resolved, or NULL. */
	bool lazy_sizes;
	bool follow;
	bool allow_others;
	struct pd_options *options;
	char *mount_options; /* Those that are the kernel's or libfuse's business; may be NULL. */
};

/** Exits after --help and --version, and on wrong usage. */
void pfs_parse_arguments(int argc, char **argv, struct pfs_arguments *arguments);
void pfs_arguments_deinit(struct pfs_arguments *arguments);
