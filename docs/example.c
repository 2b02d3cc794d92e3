/* Prints a capture's architecture, and counts its samples and call chain entries. */
#include <perfdata.h>
#include <stdio.h>
#include <string.h>

static void print(void *context, const void *data, size_t size)
{
	fwrite(data, 1, size, context);
}

/** Any file of the tree can be read. */
static bool print_file(struct pd_capture *capture, const char *path, struct pd_job *job)
{
	struct pd_node *node = pd_lookup(pd_root(capture), path, job);
	struct pd_file *file = node ? pd_file_open(node, job) : NULL;
	bool ok = file && pd_file_read(file, 0, 4096, print, stdout, job);
	pd_file_close(file);
	return ok;
}

/** Or the records can be had as values. */
static bool print_totals(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_iterator *iterator = pd_iterator_create(capture, job);
	unsigned long long samples = 0;
	unsigned long long frames = 0;
	for (const struct pd_item *item; iterator && (item = pd_iterator_next(iterator, job));) {
		samples += strcmp(item->type_name, "sample") == 0;
		frames += item->callchain_length;
	}
	pd_iterator_destroy(iterator);
	if (job->error.cause != PD_OK)
		return false;
	printf("%llu samples, %llu call chain entries\n", samples, frames);
	return true;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "perf.data";
	struct pd_job job = { 0 };
	struct pd_capture *capture = pd_open(path, NULL, &job);
	bool ok = capture && print_file(capture, "features/arch", &job) &&
		  print_totals(capture, &job);
	if (!ok)
		fprintf(stderr, "%s: %s\n", path, job.error.message);
	pd_close(capture);
	return !ok;
}
