/* The public interface for editing. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>
#include <perfdata.h>

#include "pipe_head.h"

enum {
	MISC_BUILD_ID = 1 << 14
};

struct mmap2 {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t addr, len, pgoff;
	uint8_t id_size, reserved[3], id[20];
	uint32_t prot, flags;
	char name[8];
};

struct pipe_capture {
	struct pipe_head head;
	struct mmap2 maps[2];
};

struct fixture {
	struct pipe_capture data;
	char folder[32];
	char path[64];
	char backup[64];
	struct pd_job job;
	struct pd_capture *capture;
	struct pd_edits *edits;
};

static struct mmap2 mapping(const char *name, uint8_t id)
{
	struct mmap2 map = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | MISC_BUILD_ID, sizeof(map) },
		.id_size = 1,
		.id = { id },
	};
	snprintf(map.name, sizeof(map.name), "%s", name);
	return map;
}

static int set_up(void **state)
{
	struct fixture *f = *state = calloc(1, sizeof(*f));
	assert_non_null(f);
	const struct pipe_capture data = {
		.head = pipe_head(0),
		.maps = { mapping("/a", 0xaa), mapping("/b", 0xbb) },
	};
	f->data = data;
	snprintf(f->folder, sizeof(f->folder), "/tmp/perffs-edit-XXXXXX");
	assert_non_null(mkdtemp(f->folder));
	snprintf(f->path, sizeof(f->path), "%s/perf.data", f->folder);
	snprintf(f->backup, sizeof(f->backup), "%s/perf.data.orig", f->folder);
	int fd = open(f->path, O_WRONLY | O_CREAT, 0640);
	assert_int_equal(write(fd, &data, sizeof(data)), sizeof(data));
	close(fd);
	f->capture = pd_open(f->path, NULL, &f->job);
	assert_non_null(f->capture);
	f->edits = pd_edits_create(f->capture, &f->job);
	assert_non_null(f->edits);
	return 0;
}

/** Fails if a test has left any other file behind. */
static int tear_down(void **state)
{
	struct fixture *f = *state;
	pd_edits_destroy(f->edits);
	pd_close(f->capture);
	unlink(f->path);
	unlink(f->backup);
	int status = rmdir(f->folder);
	free(f);
	return status;
}

static void assert_failed(struct fixture *f, bool ok, enum pd_cause cause, const char *message)
{
	assert_false(ok);
	assert_int_equal(f->job.error.cause, cause);
	if (!strstr(f->job.error.message, message))
		fail_msg("'%s' does not say '%s'", f->job.error.message, message);
	f->job = (struct pd_job){ 0 };
}

static void assert_written(struct fixture *f, const struct pipe_capture *expected)
{
	void *data;
	size_t size;
	assert_true(pd_write_memory(f->edits, &data, &size, &f->job));
	assert_int_equal(size, sizeof(*expected));
	assert_memory_equal(data, expected, size);
	free(data);
}

static void assert_reads(int fd, const struct pipe_capture *expected)
{
	uint8_t bytes[sizeof(*expected) + 1];
	assert_int_equal(read(fd, bytes, sizeof(bytes)), sizeof(*expected));
	assert_memory_equal(bytes, expected, sizeof(*expected));
	close(fd);
}

static struct pipe_capture rename_a(struct fixture *f)
{
	struct pipe_capture expected = f->data;
	expected.maps[0] = mapping("/x", 0xaa);
	assert_true(pd_edits_rename(f->edits, "/a", "/x", &f->job));
	return expected;
}

static void edits_that_restate_the_capture_change_nothing(void **state)
{
	struct fixture *f = *state;
	assert_true(pd_edits_rename(f->edits, "/a", "/a", &f->job));
	assert_true(pd_edits_set_build_id(f->edits, "/b", "\xbb", 1, &f->job));
	assert_false(pd_edits_change_anything(f->edits));
	assert_string_equal(pd_edits_report(f->edits, &f->job), "nothing changed\n");
	assert_written(f, &f->data);
}

static void edits_apply_at_once_and_name_files_as_they_are(void **state)
{
	struct fixture *f = *state;
	assert_true(pd_edits_rename(f->edits, "/a", "/b", &f->job));
	assert_true(pd_edits_rename_by_build_id(f->edits, "\xbb", 1, "/a", &f->job));
	assert_true(pd_edits_set_build_id(f->edits, "/a", "\x01", 1, &f->job));
	assert_true(pd_edits_remove_build_id(f->edits, "/b", &f->job));
	assert_true(pd_edits_change_anything(f->edits));
	struct pipe_capture expected = f->data;
	expected.maps[0] = mapping("/b", 0x01);
	expected.maps[1] = mapping("/a", 0);
	expected.maps[1].id_size = 0;
	assert_written(f, &expected);
}

static void wrong_edits_are_refused(void **state)
{
	struct fixture *f = *state;
	static const uint8_t id[21];
	assert_failed(f, pd_edits_rename(f->edits, "/c", "/x", &f->job), PD_INVALID,
		      "no such name");
	assert_failed(f, pd_edits_rename(f->edits, "/a", "", &f->job), PD_INVALID, "empty");
	assert_failed(f, pd_edits_rename_by_build_id(f->edits, id, 1, "/x", &f->job), PD_INVALID,
		      "no file has");
	assert_failed(f, pd_edits_set_build_id(f->edits, "/a", id, 0, &f->job), PD_INVALID,
		      "1 to 20");
	assert_failed(f, pd_edits_set_build_id(f->edits, "/a", id, 21, &f->job), PD_INVALID,
		      "1 to 20");
	assert_failed(f, pd_edits_remove_build_id(f->edits, "/c", &f->job), PD_INVALID,
		      "no build ID");
}

static void text_is_checked_and_read_for_writable_nodes(void **state)
{
	struct fixture *f = *state;
	struct pd_node *names = pd_lookup(pd_root(f->capture), "filenames", &f->job);
	struct pd_node *header = pd_lookup(pd_root(f->capture), "header", &f->job);
	assert_true(pd_node_is_writable(names));
	assert_false(pd_node_is_writable(header));
	assert_false(pd_node_is_writable(pd_root(f->capture)));
	assert_failed(f, pd_check_lines(header, "", 0, 1, &f->job), PD_INVALID, "only buildids");
	assert_true(pd_check_lines(names, "/x\n", 3, 1, &f->job));
	assert_failed(f, pd_check_lines(names, "\n/c->/x\n", 8, 7, &f->job), PD_INVALID,
		      "line 8: /c: ");
	assert_true(pd_edits_read_text(f->edits, names, NULL, 0, &f->job));
	assert_true(pd_edits_read_text(f->edits, names, "/x\n/b", 5, &f->job));
	struct pipe_capture expected = f->data;
	expected.maps[0] = mapping("/x", 0xaa);
	assert_written(f, &expected);
}

static void writes_to_a_pipe_and_at_the_position_of_a_file(void **state)
{
	struct fixture *f = *state;
	struct pipe_capture expected = rename_a(f);
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	assert_true(pd_write_fd(f->edits, ends[1], &f->job));
	close(ends[1]);
	assert_reads(ends[0], &expected);

	int fd = open(f->backup, O_RDWR | O_CREAT, 0600);
	assert_int_equal(write(fd, "abc", 3), 3);
	assert_true(pd_write_fd(f->edits, fd, &f->job));
	assert_int_equal(lseek(fd, 0, SEEK_CUR), 3 + sizeof(expected));
	lseek(fd, 3, SEEK_SET);
	assert_reads(fd, &expected);

	fd = open(f->path, O_WRONLY);
	assert_failed(f, pd_write_fd(f->edits, fd, &f->job), PD_INVALID, "over itself");
	close(fd);
}

static void note_progress(void *context, uint64_t done, uint64_t total)
{
	*(bool *)context = done == total;
}

static void a_save_keeps_a_backup_and_can_be_taken_back(void **state)
{
	struct fixture *f = *state;
	struct pipe_capture expected = rename_a(f);
	bool finished = false;
	struct pd_save_options options = { .backup = true,
					   .progress = note_progress,
					   .context = &finished };
	assert_true(pd_can_replace(f->capture, &f->job));
	struct pd_capture *saved = pd_save(f->edits, &options, &f->job);
	assert_non_null(saved);
	assert_true(finished);
	assert_non_null(strstr(pd_edits_report(f->edits, &f->job), "perf.data.orig\n"));
	assert_reads(open(f->path, O_RDONLY), &expected);
	assert_reads(open(f->backup, O_RDONLY), &f->data);

	struct pd_edits *none = pd_edits_create(f->capture, &f->job);
	assert_failed(f, pd_save(none, NULL, &f->job), PD_CHANGED, "changed on disk");
	struct pd_capture *restored =
		pd_save(none, &(struct pd_save_options){ .on_disk = saved }, &f->job);
	assert_non_null(restored);
	assert_reads(open(f->path, O_RDONLY), &f->data);
	pd_close(restored);
	pd_edits_destroy(none);
	pd_close(saved);
}

static void a_capture_in_memory_is_saved_only_to_an_output(void **state)
{
	struct fixture *f = *state;
	pd_edits_destroy(f->edits);
	pd_close(f->capture);
	f->capture = pd_open_memory(&f->data, sizeof(f->data), NULL, &f->job);
	f->edits = pd_edits_create(f->capture, &f->job);
	struct pipe_capture expected = rename_a(f);
	assert_failed(f, pd_save(f->edits, NULL, &f->job), PD_UNSUPPORTED, "no file to replace");
	assert_failed(f,
		      pd_save(f->edits, &(struct pd_save_options){ .output = f->folder }, &f->job),
		      PD_INVALID, "not a regular file");
	pd_close(pd_save(f->edits, &(struct pd_save_options){ .output = f->backup }, &f->job));
	assert_reads(open(f->backup, O_RDONLY), &expected);
}

static bool always(void *context)
{
	return true;
}

static void a_cancelled_save_changes_nothing(void **state)
{
	struct fixture *f = *state;
	rename_a(f);
	f->job.cancelled = always;
	assert_failed(f, pd_save(f->edits, NULL, &f->job), PD_CANCELLED, "interrupted");
	assert_reads(open(f->path, O_RDONLY), &f->data);
}

static void a_capture_that_is_being_recorded_is_not_saved(void **state)
{
	struct fixture *f = *state;
	rename_a(f);
	int recorder = open(f->path, O_WRONLY | O_APPEND);
	assert_int_equal(write(recorder, &f->data.maps[0], sizeof(struct mmap2)),
			 sizeof(struct mmap2));
	assert_failed(f, pd_can_replace(f->capture, &f->job), PD_CHANGED, "the capture");
	close(recorder);
	assert_failed(f, pd_save(f->edits, NULL, &f->job), PD_CHANGED, "changed on disk");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(edits_that_restate_the_capture_change_nothing),
		TEST(edits_apply_at_once_and_name_files_as_they_are),
		TEST(wrong_edits_are_refused),
		TEST(text_is_checked_and_read_for_writable_nodes),
		TEST(writes_to_a_pipe_and_at_the_position_of_a_file),
		TEST(a_save_keeps_a_backup_and_can_be_taken_back),
		TEST(a_capture_in_memory_is_saved_only_to_an_output),
		TEST(a_cancelled_save_changes_nothing),
		TEST(a_capture_that_is_being_recorded_is_not_saved),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
