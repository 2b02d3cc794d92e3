/* What a JIT compiler has listed. It reuses its memory, so later code hides earlier code. */
#pragma once

#include "base/source.h"
#include "model/range_index.h"
#include "symbols/table.h"

/** Starts zeroed. */
struct pd_jit_code {
	struct pd_table table;	   /* Oldest first. */
	PD_VECTOR(uint64_t) times; /* By entry, from a jitdump. */
	bool counts_cycles;	   /* Its times are not those of CLOCK_MONOTONIC. */
	struct pd_range_index index;
	struct pd_error damage; /* Of a jitdump. */
};

/** Once the table is filled. */
bool pd_jit_code_seal(struct pd_jit_code *code, struct pd_error *err);

/** Fills and seals it, with the records that come before any damage. */
bool pd_read_jitdump(struct pd_jit_code *code, const struct pd_source *source, struct pd_job *job);

/* Each of these returns NULL if nothing fits. */

const struct pd_table_entry *pd_jit_latest(const struct pd_jit_code *code, uint64_t address);
const struct pd_table_entry *pd_jit_at_time(const struct pd_jit_code *code, uint64_t address,
					    uint64_t time);

/** For an unknown time: the latest, if the address never had another name. */
const struct pd_table_entry *pd_jit_at_any_time(const struct pd_jit_code *code, uint64_t address);

void pd_jit_code_deinit(struct pd_jit_code *code);
