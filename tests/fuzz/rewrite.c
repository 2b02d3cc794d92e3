/* The input is a capture: rename its last file, give a name an ID, write it, and open it again. */
#include <string.h>

#include "fuzz.h"

#define NEW_NAME "/a/new/place/that/is/longer/than/any/padding/could/hide/and/then/some/more.ko"

static char *read_path(struct pd_capture *capture, const char *path)
{
	struct pd_job job = { 0 };
	size_t size;
	struct pd_node *node = pd_lookup(pd_root(capture), path, &job);
	char *text = node ? fuzz_read(node, &size, &job) : NULL;
	REQUIRE(text);
	return text;
}

/** Saves `filenames` with its last line replaced, as an editor would. */
static bool rename_last(struct pd_capture *capture, struct pd_edits *edits, struct pd_job *job)
{
	char *names = read_path(capture, "filenames");
	const char *last = *names ? memrchr(names, '\n', strlen(names) - 1) : NULL;
	char *text;
	REQUIRE(asprintf(&text, "%.*s" NEW_NAME "\n", last ? (int)(last + 1 - names) : 0, names) >
		0);
	struct pd_node *node = pd_lookup(pd_root(capture), "filenames", job);
	bool ok = *names && pd_edits_read_text(edits, node, text, strlen(text), job);
	free(text);
	free(names);
	/* What is no file, such as //anon, keeps its name. */
	return ok && pd_edits_change_anything(edits);
}

static bool add_id(struct pd_capture *capture, struct pd_edits *edits, struct pd_job *job)
{
	return pd_edits_set_build_id(edits, NEW_NAME, "\x12\x34", 2, job);
}

static void try_edit(struct pd_capture *capture,
		     bool (*edit)(struct pd_capture *capture, struct pd_edits *edits,
				  struct pd_job *job),
		     const char *list, const char *expected)
{
	struct pd_job job = { 0 };
	void *bytes = NULL;
	struct pd_edits *edits = pd_edits_create(capture, &job);
	struct pd_capture *result =
		edits && edit(capture, edits, &job) ? fuzz_rewrite(capture, edits, &bytes) : NULL;
	if (result) {
		char *text = read_path(result, list);
		REQUIRE(strstr(text, expected));
		free(text);
	}
	pd_close(result);
	free(bytes);
	pd_edits_destroy(edits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_capture *capture = fuzz_open(data, size);
	if (!capture)
		return 0;
	try_edit(capture, rename_last, "filenames", NEW_NAME "\n");
	try_edit(capture, add_id, "buildids", "1234 " NEW_NAME "\n");
	pd_close(capture);
	return 0;
}
