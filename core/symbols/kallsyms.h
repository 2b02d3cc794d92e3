/* The copies of kallsyms, each read at most once. */
#pragma once

#include "symbols/finding.h"

enum pd_kallsyms_origin {
	PD_KALLSYMS_GIVEN,     /* kallsyms= */
	PD_KALLSYMS_RECORD,    /* simpleperf's KERNEL_SYMBOL */
	PD_KALLSYMS_KCORE_DIR, /* perf record --kcore */
	PD_KALLSYMS_CACHE,
	PD_KALLSYMS_RUNNING, /* Even if that is another kernel. It waits for no index. */
};

struct pd_kallsyms {
	struct pd_table table; /* Empty if that origin has none. */
	struct pd_slices slices;
	pd_buffer text; /* What the slices are cut from, unless that is a file. */
	struct pd_names modules;
	char path[PATH_MAX];
	struct pd_file_identity identity; /* Zeros, unless it is from a regular file. */
};

/** NULL on failure. */
struct pd_kallsyms *pd_kallsyms_of(struct pd_capture *capture, enum pd_kallsyms_origin origin,
				   struct pd_job *job);

/** Where perf's build-ID cache would have a kernel's. Without either, `path` is left alone. */
void pd_locate_cached_kallsyms(const struct pd_places *places, const struct pd_build_id *id,
			       char path[PATH_MAX]);
