/* The input is a capture: open it, and read every view, also under a filter. */
#include <string.h>

#include "fuzz.h"

/* A few kilobytes can name thousands of events or processes, which are all alike. */
enum {
	MOST_ENTRIES = 48
};

static bool is_text(const char *name)
{
	const char *suffix = strrchr(name, '.') ?: "";
	return strcmp(suffix, ".bin") != 0 && strcmp(suffix, ".data") != 0 &&
	       strcmp(suffix, ".tar") != 0 && strcmp(suffix, ".pprof") != 0;
}

/** To trace each of these comparisons would take a quarter of the fuzzer's time. */
#ifdef __clang__
__attribute__((noinline, no_sanitize("coverage")))
#endif
static void
require_no_controls(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		REQUIRE((uint8_t)text[i] >= ' ' || text[i] == '\n' || text[i] == '\t');
}

static void read_file(struct pd_node *node)
{
	struct pd_job job = { 0 };
	uint64_t measured;
	size_t size;
	/* Measuring first makes the library check each chunk that it renders against its size. */
	char *data = pd_node_size(node, &measured, &job) ? fuzz_read(node, &size, &job) : NULL;
	if (!data) {
		fprintf(job.error.cause == PD_UNSUPPORTED ? stdout : stderr, "%s: %s\n",
			pd_node_name(node), job.error.message);
		REQUIRE(job.error.cause == PD_UNSUPPORTED);
		return;
	}
	if (is_text(pd_node_name(node)))
		require_no_controls(data, size);
	free(data);
}

static bool visit(void *context, struct pd_node *node)
{
	size_t *seen = context;
	const char *name = pd_node_name(node);
	REQUIRE(pd_node_parent(node) == node || (*name && !strchr(name, '/')));
	struct pd_job job = { 0 };
	size_t entries = 0;
	if (pd_node_kind(node) == PD_DIRECTORY)
		REQUIRE(pd_list(node, visit, &entries, &job) || job.error.cause == PD_UNSUPPORTED);
	else
		read_file(node);
	return ++*seen < MOST_ENTRIES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_capture *capture = fuzz_open(data, size);
	size_t seen = 0;
	if (!capture)
		return 0;
	visit(&seen, pd_root(capture));
	struct pd_job job = { 0 };
	struct pd_node *filtered = pd_lookup(pd_root(capture), "where/tid!=8/function=*", &job);
	if (filtered)
		visit(&seen, filtered);
	pd_close(capture);
	return 0;
}
