/* The input is text: save it as `buildids` and as `filenames` of the capture $PERFFS_FUZZ_CAPTURE.
 */
#include "fuzz.h"

static void save(struct pd_capture *capture, const char *list, const uint8_t *text, size_t size)
{
	struct pd_job job = { 0 };
	struct pd_job syntax = { 0 };
	struct pd_node *node = pd_lookup(pd_root(capture), list, &job);
	struct pd_edits *edits = pd_edits_create(capture, &job);
	REQUIRE(node && edits);
	bool sound = pd_check_lines(node, text, size, 1, &syntax);
	if (pd_edits_read_text(edits, node, text, size, &job)) {
		REQUIRE(sound);
		void *bytes;
		pd_close(fuzz_rewrite(capture, edits, &bytes));
		free(bytes);
	} else {
		REQUIRE(job.error.cause == PD_INVALID);
	}
	pd_edits_destroy(edits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct pd_capture *capture;
	struct pd_job job = { 0 };
	if (!capture)
		capture = pd_open(getenv("PERFFS_FUZZ_CAPTURE") ?: "perf.data", NULL, &job);
	REQUIRE(capture);
	save(capture, "buildids", data, size);
	save(capture, "filenames", data, size);
	return 0;
}
