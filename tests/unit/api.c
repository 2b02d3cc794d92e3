/* The public interface, used as a program outside the project would use it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
#include <perfdata.h>

#include "pipe_head.h"

enum {
	SAMPLES = 3,
	READERS = 4
};

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t period;
	uint64_t callchain_length;
	uint64_t callchain[2];
};

struct pipe_capture {
	struct pipe_head head;
	struct perf_event_header comm_header;
	uint32_t pid, tid;
	char comm[8];
	struct sample samples[SAMPLES];
};

struct fixture {
	struct pipe_capture data;
	char path[32];
};

static void fill_capture(struct pipe_capture *data)
{
	*data = (struct pipe_capture){
		.head = pipe_head(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN),
		.comm_header = { PERF_RECORD_COMM, PERF_RECORD_MISC_USER, 24 },
		.pid = 7,
		.tid = 8,
		.comm = "my app",
	};
	for (uint32_t i = 0; i < SAMPLES; i++) {
		data->samples[i] = (struct sample){
			.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				    sizeof(struct sample) },
			.ip = 0x1000 + i,
			.pid = 7,
			.tid = 8,
			.time = 500 + i,
			.cpu = i,
			.period = 10 + i,
			.callchain_length = 2,
			.callchain = { 0x1000 + i, 0x2000 },
		};
	}
}

static int create_fixture(void **state)
{
	static struct fixture fixture = { .path = "/tmp/perffs-api.XXXXXX" };
	fill_capture(&fixture.data);
	int fd = mkstemp(fixture.path);
	if (fd < 0)
		return -1;
	ssize_t written = write(fd, &fixture.data, sizeof(fixture.data));
	close(fd);
	*state = &fixture;
	return written == sizeof(fixture.data) ? 0 : -1;
}

static int remove_fixture(void **state)
{
	const struct fixture *fixture = *state;
	return unlink(fixture->path);
}

static struct pd_capture *open_fixture(void **state)
{
	const struct fixture *fixture = *state;
	struct pd_job job = { 0 };
	struct pd_capture *capture =
		pd_open_memory(&fixture->data, sizeof(fixture->data), NULL, &job);
	assert_non_null(capture);
	return capture;
}

static void check_sample(const struct pd_item *item, uint32_t i)
{
	assert_non_null(item);
	assert_int_equal(item->type, PERF_RECORD_SAMPLE);
	assert_string_equal(item->type_name, "sample");
	assert_int_equal(item->offset,
			 offsetof(struct pipe_capture, samples) + i * sizeof(struct sample));
	assert_int_equal(item->size, sizeof(struct sample));
	assert_int_equal(item->has, PD_HAS_PID | PD_HAS_TID | PD_HAS_CPU | PD_HAS_TIME | PD_HAS_IP |
					    PD_HAS_PERIOD | PD_HAS_CALLCHAIN);
	assert_int_equal(item->pid, 7);
	assert_int_equal(item->tid, 8);
	assert_int_equal(item->cpu, i);
	assert_int_equal(item->time, 500 + i);
	assert_int_equal(item->ip, 0x1000 + i);
	assert_int_equal(item->period, 10 + i);
	assert_int_equal(item->callchain_length, 2);
	assert_int_equal(item->callchain[0], 0x1000 + i);
	assert_int_equal(item->callchain[1], 0x2000);
}

/** Expects the fixture's records, with this many of its samples, and closes the capture. */
static void check_records(struct pd_capture *capture, uint32_t samples)
{
	struct pd_job job = { 0 };
	assert_non_null(capture);
	struct pd_iterator *iterator = pd_iterator_create(capture, &job);
	assert_non_null(iterator);
	assert_string_equal(pd_iterator_next(iterator, &job)->type_name, "header_attr");
	const struct pd_item *comm = pd_iterator_next(iterator, &job);
	assert_string_equal(comm->type_name, "comm");
	assert_int_equal(comm->has, PD_HAS_PID | PD_HAS_TID);
	assert_int_equal(comm->tid, 8);
	for (uint32_t i = 0; i < samples; i++)
		check_sample(pd_iterator_next(iterator, &job), i);
	assert_null(pd_iterator_next(iterator, &job));
	assert_null(pd_iterator_next(iterator, &job));
	assert_int_equal(job.error.cause, PD_OK);
	pd_iterator_destroy(iterator);
	pd_close(capture);
}

struct text {
	char data[4096];
	size_t size;
};

static void keep_text(void *context, const void *data, size_t size)
{
	struct text *text = context;
	if (size)
		memcpy(text->data, data, size);
	text->data[size] = '\0';
	text->size = size;
}

static bool read_view(struct pd_capture *capture, const char *path, uint64_t offset,
		      struct text *text, struct pd_job *job)
{
	struct pd_node *node = pd_lookup(pd_root(capture), path, job);
	struct pd_file *file = node ? pd_file_open(node, job) : NULL;
	if (!file)
		return false;
	bool done = pd_file_read(file, offset, sizeof(text->data) - 1, keep_text, text, job);
	pd_file_close(file);
	return done;
}

static void opens_a_path(void **state)
{
	const struct fixture *fixture = *state;
	struct pd_job job = { 0 };
	check_records(pd_open(fixture->path, NULL, &job), SAMPLES);
}

static void opens_a_descriptor_that_is_then_closed(void **state)
{
	const struct fixture *fixture = *state;
	struct pd_job job = { 0 };
	int fd = open(fixture->path, O_RDONLY);
	struct pd_capture *capture = pd_open_fd(fd, NULL, &job);
	assert_int_equal(close(fd), 0);
	check_records(capture, SAMPLES);
}

static void opens_a_descriptor_that_cannot_seek(void **state)
{
	const struct fixture *fixture = *state;
	struct pd_job job = { 0 };
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], &fixture->data, sizeof(fixture->data)),
			 sizeof(fixture->data));
	close(ends[1]);
	check_records(pd_open_fd(ends[0], NULL, &job), SAMPLES);
	assert_int_equal(close(ends[0]), 0);
}

static void opens_memory(void **state)
{
	check_records(open_fixture(state), SAMPLES);
}

/* The copy has the exact size, so that ASan sees any read past it. */
static void memory_cut_in_a_sample_keeps_the_whole_ones(void **state)
{
	const struct fixture *fixture = *state;
	size_t first = offsetof(struct pipe_capture, samples);
	for (size_t size = first; size < sizeof(fixture->data); size++) {
		struct pd_job job = { 0 };
		void *copy = malloc(size);
		assert_non_null(copy);
		memcpy(copy, &fixture->data, size);
		check_records(pd_open_memory(copy, size, NULL, &job),
			      (size - first) / sizeof(struct sample));
		free(copy);
	}
}

static void failures_give_their_cause(void **state)
{
	struct pd_job job = { 0 };
	assert_null(pd_open("/nonexistent/perf.data", NULL, &job));
	assert_int_equal(job.error.cause, PD_IO);
	assert_int_equal(job.error.os_error, ENOENT);

	job = (struct pd_job){ 0 };
	assert_null(pd_open_fd(-1, NULL, &job));
	assert_int_equal(job.error.os_error, EBADF);

	job = (struct pd_job){ 0 };
	assert_null(pd_open_memory(NULL, 0, NULL, &job));
	assert_non_null(strstr(job.error.message, "empty"));

	job = (struct pd_job){ 0 };
	struct pd_capture *capture = open_fixture(state);
	assert_null(pd_lookup(pd_root(capture), "records/mmap.txt", &job));
	assert_int_equal(job.error.cause, PD_NOT_FOUND);
	pd_close(capture);
}

static void options_are_checked(void **state)
{
	const struct fixture *fixture = *state;
	struct pd_job job = { 0 };
	struct pd_options *options = pd_options_create();
	assert_true(pd_options_set(options, "symfs", "/", &job));
	assert_false(pd_options_set(options, "colour", "/", &job));
	assert_int_equal(job.error.cause, PD_INVALID);

	job = (struct pd_job){ 0 };
	struct pd_capture *capture = pd_open(fixture->path, options, &job);
	pd_options_destroy(options);
	check_records(capture, SAMPLES);
}

static void a_line_is_the_same_from_the_iterator_and_the_tree(void **state)
{
	static const char *const paths[] = {
		[PD_AS_TEXT] = "records/comm.txt", [PD_AS_JSON] = "jsonl/comm.jsonl"
	};
	struct pd_job job = { 0 };
	struct pd_capture *capture = open_fixture(state);
	struct pd_iterator *iterator = pd_iterator_create(capture, &job);
	assert_non_null(pd_iterator_next(iterator, &job));
	assert_non_null(pd_iterator_next(iterator, &job));
	for (enum pd_notation notation = PD_AS_TEXT; notation <= PD_AS_JSON; notation++) {
		struct text text;
		assert_true(read_view(capture, paths[notation], 0, &text, &job));
		assert_non_null(strstr(text.data, "\"my app\""));
		assert_string_equal(pd_iterator_line(iterator, notation, &job), text.data);
	}
	pd_iterator_destroy(iterator);
	pd_close(capture);
}

static bool add_name(void *context, struct pd_node *entry)
{
	struct text *names = context;
	names->size +=
		(size_t)snprintf(names->data + names->size, sizeof(names->data) - names->size,
				 "%s ", pd_node_name(entry));
	return true;
}

static void lists_a_directory(void **state)
{
	struct pd_job job = { 0 };
	struct text names = { 0 };
	struct pd_capture *capture = open_fixture(state);
	struct pd_node *records = pd_lookup(pd_root(capture), "records", &job);
	assert_int_equal(pd_node_kind(records), PD_DIRECTORY);
	assert_true(pd_list(records, add_name, &names, &job));
	assert_string_equal(names.data, "header_attr.txt comm.txt sample.txt ");

	assert_false(pd_list(pd_lookup(records, "comm.txt", &job), add_name, &names, &job));
	assert_int_equal(job.error.cause, PD_INVALID);
	assert_string_equal(job.error.message, "comm.txt is not a directory");
	job = (struct pd_job){ 0 };
	assert_null(pd_lookup(records, "comm.txt/below", &job));
	assert_int_equal(job.error.cause, PD_NOT_FOUND);
	pd_close(capture);
}

static void reads_at_every_offset(void **state)
{
	struct pd_job job = { 0 };
	struct text whole = { 0 };
	uint64_t size = 0;
	struct pd_capture *capture = open_fixture(state);
	struct pd_node *node = pd_lookup(pd_root(capture), "records/sample.txt", &job);
	assert_true(pd_node_size(node, &size, &job));
	assert_true(pd_node_size_is_known(node));
	assert_true(read_view(capture, "records/sample.txt", 0, &whole, &job));
	assert_int_equal(whole.size, size);
	assert_non_null(strstr(whole.data, " callchain=0x1002,0x2000\n"));
	for (uint64_t offset = 0; offset < size + 2; offset++) {
		struct text rest;
		assert_true(read_view(capture, "records/sample.txt", offset, &rest, &job));
		assert_string_equal(rest.data, offset < size ? whole.data + offset : "");
	}
	pd_close(capture);
}

static bool always(void *context)
{
	(void)context;
	return true;
}

static void a_cancelled_call_can_be_repeated(void **state)
{
	struct pd_job job = { .cancelled = always };
	struct text text = { 0 };
	struct pd_capture *capture = open_fixture(state);
	assert_false(read_view(capture, "records/sample.txt", 0, &text, &job));
	assert_int_equal(job.error.cause, PD_CANCELLED);

	job = (struct pd_job){ 0 };
	assert_true(read_view(capture, "records/sample.txt", 0, &text, &job));
	assert_non_null(strstr(text.data, " ip=0x1002 "));
	pd_close(capture);
}

struct reader {
	pthread_t thread;
	struct pd_capture *capture;
	struct text text;
};

static void *read_samples(void *context)
{
	struct reader *reader = context;
	struct pd_job job = { 0 };
	read_view(reader->capture, "jsonl/sample.jsonl", 0, &reader->text, &job);
	return NULL;
}

static void threads_share_a_capture(void **state)
{
	struct reader readers[READERS] = { 0 };
	struct pd_capture *capture = open_fixture(state);
	for (struct reader *reader = readers; reader < readers + READERS; reader++) {
		reader->capture = capture;
		assert_int_equal(pthread_create(&reader->thread, NULL, read_samples, reader), 0);
	}
	for (struct reader *reader = readers; reader < readers + READERS; reader++) {
		pthread_join(reader->thread, NULL);
		assert_non_null(strstr(reader->text.data, "\"ip\":\"0x1002\""));
		assert_string_equal(reader->text.data, readers[0].text.data);
	}
	pd_close(capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opens_a_path),
		cmocka_unit_test(opens_a_descriptor_that_is_then_closed),
		cmocka_unit_test(opens_a_descriptor_that_cannot_seek),
		cmocka_unit_test(opens_memory),
		cmocka_unit_test(memory_cut_in_a_sample_keeps_the_whole_ones),
		cmocka_unit_test(failures_give_their_cause),
		cmocka_unit_test(options_are_checked),
		cmocka_unit_test(a_line_is_the_same_from_the_iterator_and_the_tree),
		cmocka_unit_test(lists_a_directory),
		cmocka_unit_test(reads_at_every_offset),
		cmocka_unit_test(a_cancelled_call_can_be_repeated),
		cmocka_unit_test(threads_share_a_capture),
	};
	return cmocka_run_group_tests_name("api", tests, create_fixture, remove_fixture);
}
