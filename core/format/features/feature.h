/* Where a capture's features are, and their bytes. They are read only when asked for. */
#pragma once

#include "base/cursor.h"
#include "base/source.h"

enum pd_feature_number {
	PD_FEATURE_TRACING_DATA = 1,
	PD_FEATURE_BUILD_ID,
	PD_FEATURE_HOSTNAME,
	PD_FEATURE_OSRELEASE,
	PD_FEATURE_VERSION,
	PD_FEATURE_ARCH,
	PD_FEATURE_NRCPUS,
	PD_FEATURE_CPUDESC,
	PD_FEATURE_CPUID,
	PD_FEATURE_TOTAL_MEM,
	PD_FEATURE_CMDLINE,
	PD_FEATURE_EVENT_DESC,
	PD_FEATURE_CPU_TOPOLOGY,
	PD_FEATURE_NUMA_TOPOLOGY,
	PD_FEATURE_BRANCH_STACK,
	PD_FEATURE_PMU_MAPPINGS,
	PD_FEATURE_GROUP_DESC,
	PD_FEATURE_AUXTRACE,
	PD_FEATURE_STAT,
	PD_FEATURE_CACHE,
	PD_FEATURE_SAMPLE_TIME,
	PD_FEATURE_MEM_TOPOLOGY,
	PD_FEATURE_CLOCKID,
	PD_FEATURE_DIR_FORMAT,
	PD_FEATURE_BPF_PROG_INFO,
	PD_FEATURE_BPF_BTF,
	PD_FEATURE_COMPRESSED,
	PD_FEATURE_CPU_PMU_CAPS,
	PD_FEATURE_CLOCK_DATA,
	PD_FEATURE_HYBRID_TOPOLOGY,
	PD_FEATURE_PMU_CAPS,
	PD_FEATURE_CPU_DOMAIN_INFO,
	PD_FEATURE_E_MACHINE,
	PD_FEATURE_CLN_SIZE,
	PD_FEATURE_MEMORY_RANGES,
	PD_FEATURE_BOOT_ID,

	PD_FEATURE_FILE = 128, /* simpleperf's, from here on. */
	PD_FEATURE_META_INFO,
	PD_FEATURE_DEBUG_UNWIND,
	PD_FEATURE_DEBUG_UNWIND_FILE,
	PD_FEATURE_FILE2,
	PD_FEATURE_ETM_BRANCH_LIST,
	PD_FEATURE_INIT_MAP,

	PD_FEATURE_COUNT = 256,
};

/** The most that is loaded of a feature at once. */
enum {
	PD_MAX_FEATURE_SIZE = 512 << 20
};

struct pd_feature {
	bool present;
	bool cut; /* The file ends inside it; the extent is what there is. */
	uint32_t number;
	struct pd_source source; /* Borrowed. */
	struct pd_extent extent; /* Within the source. */
	uint64_t offset;	 /* In the capture, for messages. */
};

/** The feature if it was known when the capture opened, as all of a file's are; or NULL. */
const struct pd_feature *pd_feature_at_open(const struct pd_capture *capture, unsigned number);

/** The same, but a pipe that lacked it at first is read to its end. */
bool pd_feature_find(struct pd_capture *capture, unsigned number, const struct pd_feature **feature,
		     struct pd_job *job);

/**
 * Reads a feature into a buffer, which the caller frees, and returns a cursor over it. A failure is
 * in the cursor's error. For NULL, the cursor is empty.
 */
struct pd_cursor pd_feature_load(const struct pd_capture *capture, const struct pd_feature *feature,
				 pd_buffer *buffer, struct pd_error *err);

/** The value for a key in simpleperf's META_INFO; its data is NULL if there is none. */
struct pd_bytes pd_meta_info_find(struct pd_cursor meta_info, const char *key);
