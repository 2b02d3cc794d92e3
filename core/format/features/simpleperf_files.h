/* The entries of simpleperf's FILE and FILE2 features: binaries, with their symbols. */
#pragma once

#include "base/arena.h"
#include "format/features/feature.h"

enum pd_file_type {
	PD_FILE_KERNEL,
	PD_FILE_MODULE,
	PD_FILE_ELF,
	PD_FILE_DEX,
	PD_FILE_SYMBOL_MAP,
	PD_FILE_UNKNOWN,
};

struct pd_file_symbol {
	uint64_t vaddr;
	uint32_t len;
	struct pd_bytes name;
};

/** Starts zeroed. It borrows from the cursor, and is valid until the next entry is read into it. */
struct pd_file_entry {
	struct pd_bytes stored;	  /* After its 32-bit length. In FILE, it starts with the path. */
	struct Pd__File *message; /* In FILE2 only; see protobuf.h. */
	struct pd_bytes path;
	uint32_t type; /* A pd_file_type, unless the writer is newer. */
	uint64_t min_vaddr;
	bool has_offset;
	uint64_t offset_of_min_vaddr; /* In the file for ELF; in memory for a module. */
	struct pd_file_symbol *symbols;
	size_t symbol_count;
	uint64_t *dex_offsets;
	size_t dex_offset_count;
	struct pd_bytes extra; /* In FILE, what follows the last known field. */
	struct pd_arena arena;
};

/** FILE, or else FILE2, as simpleperf chooses; NULL if the capture has neither. */
const struct pd_feature *pd_file_feature(const struct pd_capture *capture);

/** Reads the next entry of the feature with that number. False at the end, and on failure. */
bool pd_next_file_entry(struct pd_cursor *cur, unsigned number, struct pd_file_entry *entry);

void pd_file_entry_deinit(struct pd_file_entry *entry);
