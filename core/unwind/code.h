/* The machine code around a frame, for what no table tells. */
#pragma once

#include "unwind/exidx.h"
#include "unwind/tables.h"

/** The parts of a binary that linkers and C libraries often leave without a table. */
struct pd_landmarks {
	uint64_t entry;
	bool is_go;
	bool has_many_tables; /* More than the C library's start-up code brings. */
	struct {
		uint64_t start;
		uint64_t size;
	} plts[4]; /* The first is .plt, which binds symbols lazily. */
};

void pd_landmarks_load(struct pd_landmarks *landmarks, const struct pd_elf *file);
bool pd_is_in_plt(const struct pd_landmarks *landmarks, uint64_t elf_address);

struct pd_code {
	struct pd_binaries *binaries;
	const struct pd_code_site *site;
	const struct pd_landmarks *landmarks;
	const struct pd_exidx *exidx;
	struct pd_job *job;
	struct pd_place place;
};

/** 1 to 8 bytes, so far from the site; 0 if they are not to be had. Code is little-endian. */
uint64_t pd_code_bytes(const struct pd_code *code, int64_t distance, size_t size);
