/*
 * Usage: bare-fs CAPTURE SIZE FOLDER
 * What it costs just to move a job's bytes, for scripts/bench. Any name in FOLDER is a file of SIZE
 * zeros. A second thread reads the capture once, and the file does not end before that is done.
 */
#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	FILE_INODE = 2,
	PIECE_SIZE = 256 << 10,
};

static int capture;
static off_t file_size;
static pthread_t reader;
static bool capture_is_read;

static void *read_capture(void *unused)
{
	static char piece[PIECE_SIZE];
	while (read(capture, piece, sizeof(piece)) > 0)
		continue;
	return NULL;
}

static struct stat status_of(fuse_ino_t inode)
{
	mode_t type = inode == FILE_INODE ? S_IFREG : S_IFDIR;
	return (struct stat){ .st_ino = inode, .st_mode = type | 0555, .st_size = file_size };
}

static void look_up(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct fuse_entry_param entry = { .ino = FILE_INODE, .attr = status_of(FILE_INODE) };
	fuse_reply_entry(request, &entry);
}

static void get_status(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct stat status = status_of(inode);
	fuse_reply_attr(request, &status, 3600);
}

static void open_file(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	info->direct_io = true;
	fuse_reply_open(request, info);
}

static void read_file(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		      struct fuse_file_info *info)
{
	static char zeros[PIECE_SIZE];
	size_t left = offset < file_size ? (size_t)(file_size - offset) : 0;
	if (left == 0 && !capture_is_read)
		capture_is_read = pthread_join(reader, NULL) == 0;
	size = size < left ? size : left;
	fuse_reply_buf(request, zeros, size < sizeof(zeros) ? size : sizeof(zeros));
}

static int serve(char *program, const char *folder)
{
	static const struct fuse_lowlevel_ops operations = {
		.lookup = look_up,
		.getattr = get_status,
		.open = open_file,
		.read = read_file,
	};
	struct fuse_args arguments = FUSE_ARGS_INIT(1, &program);
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
	if (!session || fuse_set_signal_handlers(session) || fuse_session_mount(session, folder))
		return EXIT_FAILURE;
	fuse_session_loop(session);
	fuse_session_unmount(session);
	return EXIT_SUCCESS;
}

int main(int count, char **arguments)
{
	if (count != 4) {
		fputs("usage: bare-fs CAPTURE SIZE FOLDER\n", stderr);
		return EXIT_FAILURE;
	}
	capture = open(arguments[1], O_RDONLY);
	if (capture < 0) {
		perror(arguments[1]);
		return EXIT_FAILURE;
	}
	file_size = strtoll(arguments[2], NULL, 10);
	if (pthread_create(&reader, NULL, read_capture, NULL) != 0)
		abort();
	return serve(arguments[0], arguments[3]);
}
