/* The records that name a file: MMAP, MMAP2, and build-ID entries. */
#pragma once

#include "format/records/record.h"

enum {
	PD_MAX_BUILD_ID = 20,
	PD_MMAP2_ID_AT = 40, /* A length byte, 3 reserved bytes, then the ID. */
};

enum {
	PD_PROT_READ = 1,
	PD_PROT_WRITE = 2,
	PD_PROT_EXEC = 4,
	PD_MAP_SHARED = 1
};

/** Borrows from its record. */
struct pd_mapping {
	enum pd_mode mode;
	int32_t pid;
	int32_t tid;
	uint64_t addr;
	uint64_t len;
	uint64_t pgoff;
	uint32_t prot; /* An MMAP says only whether it is code. */
	uint32_t flags;
	/* An MMAP2 has either these four or a build ID, which can be empty. */
	bool has_inode;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation;
	struct pd_bytes build_id;
	struct pd_bytes name;
};

#define PD_MAPPING_TYPES (pd_type_bit(PD_RECORD_MMAP) | pd_type_bit(PD_RECORD_MMAP2))

/** Reads an MMAP or MMAP2. */
bool pd_read_mapping(const struct pd_record *record, struct pd_mapping *mapping,
		     struct pd_error *damage);

/** Borrows from its record. */
struct pd_build_id_entry {
	enum pd_mode mode;
	int32_t pid;	    /* -1 for the host; any other names a guest. */
	struct pd_bytes id; /* One of unstated length has all 20 bytes, padded with zeros. */
	struct pd_bytes name;
};

/** The oldest tables have no pid in their entries. */
bool pd_build_id_table_lacks_pids(struct pd_cursor table);

/** Frames the next entry of the BUILD_ID feature, as the HEADER_BUILD_ID record that it equals. */
bool pd_next_build_id_entry(struct pd_cursor *table, struct pd_record *entry);

bool pd_read_build_id(const struct pd_record *record, bool lacks_pid,
		      struct pd_build_id_entry *entry, struct pd_error *damage);
