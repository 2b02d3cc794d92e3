/* Writes a capture of a made-up program, as a profiler or a converter would. */
#include <fcntl.h>
#include <perfdata.h>
#include <stdio.h>
#include <unistd.h>

enum {
	PID = 42,
	TYPE_SOFTWARE = 1,
	CPU_CLOCK = 0
};

static bool add_records(struct pd_writer *writer, struct pd_job *job)
{
	static const uint64_t callchain[] = { 0x401234, 0x401100 };
	struct pd_new_mapping mapping = {
		.pid = PID,
		.address = 0x401000,
		.size = 0x1000,
		.file_offset = 0x1000,
		.path = "/usr/bin/demo",
	};
	struct pd_new_sample sample = {
		.pid = PID,
		.tid = PID,
		.ip = callchain[0],
		.period = 1000000,
		.callchain = callchain,
		.callchain_length = 2,
	};
	bool ok = pd_writer_name_thread(writer, PID, PID, 0, "demo", job) &&
		  pd_writer_add_mapping(writer, &mapping, job);
	for (int i = 0; ok && i < 100; i++) {
		sample.time += sample.period;
		ok = pd_writer_add_sample(writer, &sample, job);
	}
	return ok;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "demo.data";
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (fd < 0) {
		perror(path);
		return 1;
	}
	struct pd_job job = { 0 };
	struct pd_new_event event = { "cpu-clock", TYPE_SOFTWARE, CPU_CLOCK };
	struct pd_writer *writer = pd_writer_create(fd, &event, 1, &job);
	bool ok = writer && add_records(writer, &job) && pd_writer_finish(writer, &job);
	if (!ok)
		fprintf(stderr, "%s: %s\n", path, job.error.message);
	pd_writer_destroy(writer);
	return close(fd) != 0 || !ok;
}
