/* The code that pd_code_at() gives for a mapping of a copy of this very program. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

#include "pipe_head.h"
#include "symbols/binaries.h"
#include "symbols/paths.h"
#include "symbols/whole_file.h"

enum {
	BASE = 0x10000000,
	FILLER_SIZE = 1 << 20,
	LONGEST_INSTRUCTION = 16,
};

/* Makes a segment long enough to be read in several pieces. */
static const char filler[FILLER_SIZE] __attribute__((used)) = "filler of the code test";

struct pipe_capture {
	struct pipe_head head;
	struct perf_event_header mmap_header;
	uint32_t pid, tid;
	uint64_t addr, len, pgoff;
	char path[32];
};

struct fixture {
	struct pipe_capture data;
	pd_buffer program;
	size_t filler_at;
	struct pd_job job;
	struct pd_capture *capture;
	struct pd_binaries *binaries;
	const struct pd_region *region;
};

static void copy_program(struct fixture *f)
{
	int own = open("/proc/self/exe", O_RDONLY);
	assert_true(pd_read_and_close(own, SIZE_MAX, &f->program, &f->job));
	uint8_t *found = memmem(f->program.items, f->program.count, filler, sizeof(filler));
	assert_non_null(found);
	f->filler_at = (size_t)(found - f->program.items);
	for (size_t i = 0; i < FILLER_SIZE; i++)
		found[i] = (uint8_t)(i % 251);
	int fd = mkstemp(f->data.path);
	assert_int_equal(write(fd, f->program.items, f->program.count), f->program.count);
	close(fd);
}

static int set_up(void **state)
{
	struct fixture *f = test_calloc(1, sizeof(*f));
	f->data = (struct pipe_capture){
		.head = pipe_head(PERF_SAMPLE_IP),
		.mmap_header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 72 },
		.pid = 7,
		.tid = 7,
		.addr = BASE,
		.path = "/tmp/perffs-code-XXXXXX",
	};
	copy_program(f);
	f->data.len = f->program.count;
	f->capture = pd_open_memory(&f->data, sizeof(f->data), NULL, &f->job);
	assert_non_null(f->capture);
	f->binaries = pd_binaries_of(f->capture, &f->job);
	assert_non_null(f->binaries);
	const struct pd_process *process =
		pd_process_at(pd_tasks_of(f->capture, &f->job), 7, PD_LAST_EPOCH);
	f->region = pd_locate(process, BASE, PD_LAST_EPOCH).region;
	assert_non_null(f->region);
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;
	pd_close(f->capture);
	unlink(f->data.path);
	free(f->program.items);
	test_free(f);
	return 0;
}

static struct pd_bytes code_at(struct fixture *f, size_t offset)
{
	struct pd_bytes code;
	assert_true(pd_code_at(f->binaries, f->region, BASE + offset, &code, &f->job));
	return code;
}

static void assert_filler(struct fixture *f)
{
	size_t end = f->filler_at + FILLER_SIZE - LONGEST_INSTRUCTION;
	for (size_t offset = f->filler_at; offset < end; offset += 7) {
		struct pd_bytes code = code_at(f, offset);
		assert_in_range(code.size, LONGEST_INSTRUCTION, f->program.count - offset);
		assert_memory_equal(code.data, f->program.items + offset, LONGEST_INSTRUCTION);
		assert_int_equal(code.data[code.size - 1],
				 f->program.items[offset + code.size - 1]);
	}
}

static void code_is_the_files_and_never_splits_an_instruction(void **state)
{
	struct fixture *f = *state;
	assert_filler(f);
	assert_int_equal(code_at(f, BASE - 1).size, 0);
}

static void code_that_was_read_outlives_its_file(void **state)
{
	struct fixture *f = *state;
	assert_filler(f);
	assert_int_equal(truncate(f->data.path, 10), 0);
	assert_filler(f);
}

static void a_file_that_replaces_the_checked_one_lends_no_code(void **state)
{
	struct fixture *f = *state;
	assert_true(pd_binary_of(f->binaries, f->region->file, &f->job)->has_code);
	char other[] = "/tmp/perffs-code-XXXXXX";
	int fd = mkstemp(other);
	assert_int_equal(ftruncate(fd, (off_t)f->program.count), 0);
	close(fd);
	assert_int_equal(rename(other, f->data.path), 0);
	assert_int_equal(code_at(f, f->filler_at).size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(code_is_the_files_and_never_splits_an_instruction,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(code_that_was_read_outlives_its_file, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_file_that_replaces_the_checked_one_lends_no_code,
						set_up, tear_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
