#include "cli/arguments.h"

#include <errno.h>
#include <fnmatch.h>
#include <fuse_opt.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

static const char help[] =
	"Usage: perffs [-f] [-o OPTIONS] CAPTURE MOUNTPOINT\n"
	"       perffs ls    [-o OPTIONS] CAPTURE [PATH]\n"
	"       perffs cat   [-o OPTIONS] CAPTURE PATH...\n"
	"       perffs write [-o OPTIONS] CAPTURE PATH < TEXT\n"
	"\n"
	"Mounts a perf.data capture as a tree of text files. Saving buildids or filenames\n"
	"rewrites the capture. ls, cat and write do the same without FUSE. CAPTURE is a\n"
	"file, a perf directory, a FIFO, or - for standard input.\n"
	"Unmount with: fusermount3 -u MOUNTPOINT\n"
	"\n"
	"  -f              stay in the foreground\n"
	"  -o follow       keep up with a capture that grows or is replaced\n"
	"  -o ro           refuse saves\n"
	"  -o output=PATH  saves go to PATH, and CAPTURE stays as it is\n"
	"  -o nobackup     keep no CAPTURE.orig\n"
	"  -o symfs=DIR    also look for binaries in DIR; repeatable\n"
	"  -o vmlinux=FILE, -o kallsyms=FILE\n"
	"                  the kernel's code and symbols\n"
	"  -o debuginfod   fetch missing binaries and debug files from $DEBUGINFOD_URLS\n"
	"  -o inlines=off  show no inlined functions, and read no debug information\n"
	"  -o base=CAPTURE the capture that diff and diff.svg compare with\n"
	"  -o redact=md5   export/redacted.data names things by MD5 prefix, not by number\n"
	"  -o sizes=lazy   files that need a pass report size 0, and stat never waits\n"
	"  -o allow_other  let in other users who may read the capture\n"
	"  -h, --help      show this text\n"
	"  -V, --version   show the version\n";

static const struct {
	const char *name;
	int least; /* Operands after the capture. */
	int most;
	const char *needs;
} commands[] = {
	[PFS_MOUNT] = { NULL, 1, 1, "give a capture and a mount point" },
	[PFS_LS] = { "ls", 0, 1, "ls takes a capture and at most one path" },
	[PFS_CAT] = { "cat", 1, 1 << 30, "cat takes a capture and one or more paths" },
	[PFS_WRITE] = { "write", 1, 1, "write takes a capture and buildids or filenames" },
};

/* What mount(8) and fstab may pass, and the kernel or libfuse acts on. */
static const char *const mount_options[] = {
	"noexec", "noatime", "allow_other", "allow_root", "debug", "default_permissions", NULL,
};

/* What they may pass that changes nothing here, as patterns for fnmatch(). */
static const char *const idle_options[] = {
	"",	   "defaults", "suid",	    "nosuid",	    "dev",	"nodev", "exec",
	"sync",	   "async",    "dirsync",   "*atime",	    "lazytime", "auto",	 "noauto",
	"user",	   "user=*",   "users",	    "nouser",	    "owner",	"group", "nofail",
	"_netdev", "[xX]-*",   "comment=*", "auto_unmount", NULL,
};

static bool is_among(const char *word, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, word, 0) != 0)
		patterns++;
	return *patterns;
}

static _Noreturn void quit(struct pfs_arguments *arguments, int status)
{
	pfs_arguments_deinit(arguments);
	exit(status ?: pfs_finish_output());
}

static _Noreturn void quit_for_usage(struct pfs_arguments *arguments, const char *subject,
				     const char *cause)
{
	pfs_complain(subject, "%s; see perffs --help", cause);
	quit(arguments, PFS_EXIT_USAGE);
}

static void take_library_option(struct pfs_arguments *arguments, char *option)
{
	struct pd_job job = { 0 };
	char *value = strchr(option, '=');
	if (strcmp(option, "debuginfod") == 0 &&
	    pd_options_set(arguments->options, option, "on", &job))
		return;
	if (!value)
		quit_for_usage(arguments, option, "unknown option, or one that needs =VALUE");
	*value = '\0';
	if (pd_options_set(arguments->options, option, value + 1, &job))
		return;
	*value = '=';
	if (job.error.cause == PD_INVALID)
		quit_for_usage(arguments, option, job.error.message);
	pfs_complain(NULL, "%s", job.error.message);
	quit(arguments, PFS_EXIT_FAILURE);
}

/** Like realpath(), but the file need not exist. Its folder must, and must be writable. */
static char *resolve_output(const char *path)
{
	char resolved[PATH_MAX];
	bool exists = realpath(path, resolved);
	if (!exists && errno != ENOENT)
		return NULL;
	char head[PATH_MAX];
	char tail[PATH_MAX];
	char folder[PATH_MAX];
	snprintf(head, sizeof(head), "%s", exists ? resolved : path);
	snprintf(tail, sizeof(tail), "%s", head);
	if (!realpath(dirname(head), folder) || access(folder, W_OK) != 0)
		return NULL;
	char *result;
	return asprintf(&result, "%s/%s", folder[1] ? folder : "", basename(tail)) < 0 ? NULL
										       : result;
}

static void take_output(struct pfs_arguments *arguments, const char *path)
{
	if (!path[0])
		quit_for_usage(arguments, "output=", "it needs a path");
	free(arguments->output);
	arguments->output = resolve_output(path);
	if (arguments->output)
		return;
	pfs_complain(path, "cannot save there: %s; give output= a path in a writable folder",
		     strerror(errno));
	quit(arguments, PFS_EXIT_FAILURE);
}

static void take_option(struct pfs_arguments *arguments, char *option)
{
	if (strcmp(option, "ro") == 0 || strcmp(option, "rw") == 0) {
		arguments->read_only = option[1] == 'o';
	} else if (strcmp(option, "follow") == 0) {
		arguments->follow = true;
	} else if (strcmp(option, "nobackup") == 0) {
		arguments->no_backup = true;
	} else if (strncmp(option, "output=", 7) == 0) {
		take_output(arguments, option + 7);
	} else if (strcmp(option, "sizes=lazy") == 0 || strcmp(option, "sizes=exact") == 0) {
		arguments->lazy_sizes = strcmp(option, "sizes=lazy") == 0;
	} else if (strncmp(option, "sizes=", 6) == 0) {
		quit_for_usage(arguments, option, "sizes= takes exact or lazy");
	} else if (is_among(option, mount_options)) {
		arguments->allow_others |= strncmp(option, "allow_", 6) == 0;
		if (fuse_opt_add_opt(&arguments->mount_options, option) != 0)
			quit(arguments, PFS_EXIT_FAILURE);
	} else if (!is_among(option, idle_options)) {
		take_library_option(arguments, option);
	}
}

/** Options are separated by commas; a backslash keeps the next character, as in libfuse. */
static void take_options(struct pfs_arguments *arguments, char *list)
{
	char *option = list;
	char *end = list;
	for (const char *at = list; *at; at++) {
		if (*at == ',') {
			*end++ = '\0';
			take_option(arguments, option);
			option = end;
			continue;
		}
		at += *at == '\\' && at[1];
		*end++ = *at;
	}
	*end = '\0';
	take_option(arguments, option);
}

static void take_flags(int argc, char **argv, struct pfs_arguments *arguments)
{
	static const struct option long_flags[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	for (int flag; (flag = getopt_long(argc, argv, ":fo:hV", long_flags, NULL)) != -1;) {
		if (flag == 'f') {
			arguments->foreground = true;
		} else if (flag == 'o') {
			take_options(arguments, optarg);
		} else if (flag == 'h') {
			fputs(help, stdout);
			quit(arguments, EXIT_SUCCESS);
		} else if (flag == 'V') {
			printf("perffs %s\n", pd_version());
			quit(arguments, EXIT_SUCCESS);
		} else {
			char letter[] = { '-', (char)optopt, '\0' };
			quit_for_usage(arguments, optopt ? letter : argv[optind - 1],
				       flag == ':' ? "it needs a value" : "unknown flag");
		}
	}
}

void pfs_parse_arguments(int argc, char **argv, struct pfs_arguments *arguments)
{
	*arguments = (struct pfs_arguments){ .options = pd_options_create() };
	if (!arguments->options) {
		pfs_complain(NULL, "out of memory");
		quit(arguments, PFS_EXIT_FAILURE);
	}
	take_flags(argc, argv, arguments);
	char **words = argv + optind;
	for (size_t i = PFS_MOUNT + 1; *words && i < sizeof(commands) / sizeof(*commands); i++) {
		if (strcmp(*words, commands[i].name) == 0)
			arguments->command = (enum pfs_command)i;
	}
	words += arguments->command != PFS_MOUNT;
	arguments->operand_count = (int)(argv + argc - words) - 1;
	if (arguments->operand_count < commands[arguments->command].least ||
	    arguments->operand_count > commands[arguments->command].most)
		quit_for_usage(arguments, NULL, commands[arguments->command].needs);
	if (arguments->follow && arguments->command != PFS_MOUNT)
		quit_for_usage(arguments, "follow", "only a mount can follow a capture");
	arguments->capture = words[0];
	arguments->operands = words + 1;
	if (strcmp(arguments->capture, "-") != 0)
		arguments->capture_path = realpath(arguments->capture, NULL);
	else if (arguments->command == PFS_WRITE)
		quit_for_usage(arguments, "-",
			       "write reads its text from standard input, so name a file");
}

void pfs_arguments_deinit(struct pfs_arguments *arguments)
{
	pd_options_destroy(arguments->options);
	free(arguments->capture_path);
	free(arguments->output);
	free(arguments->mount_options);
}
