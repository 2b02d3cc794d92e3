#include "fuzz.h"

#include <string.h>

enum {
	MOST_READ = 2 << 20
};

struct pd_capture *fuzz_open(const void *data, size_t size)
{
	struct pd_job job = { 0 };
	struct pd_options *options = pd_options_create();
	const char *symfs = getenv("PERFFS_FUZZ_SYMFS");
	REQUIRE(options && (!symfs || pd_options_set(options, "symfs", symfs, &job)));
	struct pd_capture *capture = pd_open_memory(data, size, options, &job);
	pd_options_destroy(options);
	REQUIRE(capture || job.error.message[0]);
	return capture;
}

struct copy {
	char *data;
	size_t size;
};

static void keep_copy(void *context, const void *data, size_t size)
{
	struct copy *copy = context;
	copy->data = calloc(size + 1, 1);
	REQUIRE(copy->data);
	memcpy(copy->data, data, size);
	copy->size = size;
}

char *fuzz_read(struct pd_node *node, size_t *size, struct pd_job *job)
{
	struct copy copy = { 0 };
	struct pd_file *file = pd_file_open(node, job);
	if (file)
		pd_file_read(file, 0, MOST_READ, keep_copy, &copy, job);
	pd_file_close(file);
	*size = copy.size;
	/* What was rendered must be what was measured. */
	uint64_t measured;
	if (copy.data && copy.size < MOST_READ && pd_node_size(node, &measured, job))
		REQUIRE(measured == copy.size);
	return copy.data;
}

/** A hash of all samples' bytes. */
static uint64_t digest_samples(struct pd_capture *capture)
{
	struct pd_job job = { 0 };
	struct pd_iterator *iterator = pd_iterator_create(capture, &job);
	REQUIRE(iterator);
	uint64_t digest = 0;
	for (const struct pd_item *item; (item = pd_iterator_next(iterator, &job));) {
		for (size_t i = 0; strcmp(item->type_name, "sample") == 0 && i < item->size; i++)
			digest = digest * 1000003 + ((const uint8_t *)item->data)[i] + 1;
	}
	pd_iterator_destroy(iterator);
	return digest;
}

struct pd_capture *fuzz_rewrite(struct pd_capture *original, struct pd_edits *edits, void **bytes)
{
	struct pd_job job = { 0 };
	size_t size;
	*bytes = NULL;
	if (!pd_edits_report(edits, &job) || !pd_write_memory(edits, bytes, &size, &job)) {
		REQUIRE(job.error.message[0]);
		return NULL;
	}
	struct pd_capture *result = fuzz_open(*bytes, size);
	REQUIRE(result);
	REQUIRE(digest_samples(result) == digest_samples(original));
	return result;
}
