/* What the libFuzzer targets share. A broken promise aborts, which libFuzzer reports. */
#pragma once

#include <perfdata.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0                                                                     \
		     : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition),    \
			abort()))

/** NULL if it is refused. Binaries are looked for in $PERFFS_FUZZ_SYMFS too. */
struct pd_capture *fuzz_open(const void *data, size_t size);

/** The start of a file, up to a few megabytes, and a NUL. NULL on failure; the caller frees it. */
char *fuzz_read(struct pd_node *node, size_t *size, struct pd_job *job);

/** Writes the edited capture, unless that is refused, and checks it against the original. */
struct pd_capture *fuzz_rewrite(struct pd_capture *original, struct pd_edits *edits, void **bytes);
