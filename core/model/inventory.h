/* The file names and build IDs that a capture holds, wherever it stores them. */
#pragma once

#include "format/capture.h"
#include "format/records/mapping.h"

struct pd_listed_id {
	struct pd_bytes id;
	struct pd_bytes name;
	enum pd_mode mode;
	int32_t pid;	 /* -1 for the host; any other names a guest. */
	bool in_table;	 /* Or in a HEADER_BUILD_ID record. */
	bool in_mapping; /* In an MMAP2. */
};

struct pd_inventory {
	struct pd_names mapped;		    /* Non-empty names, in order of first appearance. */
	PD_VECTOR(enum pd_mode) modes;	    /* For each of those, of its first mapping. */
	PD_VECTOR(bool) needs_entry;	    /* And whether some mapping has no room for an ID. */
	PD_VECTOR(struct pd_listed_id) ids; /* Each pair of ID and name once: the table's first. */
	struct pd_names id_keys;
};

/** Takes a pass, the first time. Damaged records and entries are left out. */
const struct pd_inventory *pd_inventory_of(struct pd_capture *capture, struct pd_job *job);

/** The pair's place in `ids`, or PD_NO_NAME. `key` is scratch space, which the caller frees. */
size_t pd_inventory_find_id(const struct pd_inventory *inventory, struct pd_bytes id,
			    struct pd_bytes name, pd_buffer *key, struct pd_error *err);
