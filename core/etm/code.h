/*
 * The code that a trace runs through, as basic blocks that point to their successors. It is a
 * cache, for one thread at a time: what it answers never depends on what it holds.
 */
#pragma once

#include "base/map.h"
#include "etm/instruction.h"
#include "etm/packet.h"
#include "symbols/binaries.h"

/** Whose addresses these are. */
struct pd_etm_owner {
	int32_t tid;
	uint8_t mode; /* PD_MODE_USER, PD_MODE_KERNEL or PD_MODE_GUEST_KERNEL. */
	bool is_64_bit;
};

/** Addresses that one mapping, or none, has all of. Blocks only point to blocks of their window. */
struct pd_etm_window {
	const struct pd_region *region;
	const struct pd_binary *binary;
	uint64_t first;
	uint64_t last;
	bool is_64_bit;
	enum pd_etm_gap gap;
	struct pd_map blocks; /* By pc. */
};

/** Instructions that run one after another, up to the first that has an atom. */
struct pd_etm_block {
	struct pd_etm_block *next[2]; /* By atom; NULL where following takes more than that. */
	uint64_t counts[2];	      /* By atom, for the profile. */
	uint64_t pc;
	uint64_t last;	 /* The address of the last instruction. */
	uint64_t target; /* A pc, if that is a direct branch. */
	uint32_t size;
	uint32_t instructions : 20;
	uint32_t long_names : 12; /* In units of PD_ETM_LONG_NAMES; if they have been weighed. */
	uint32_t number;
	uint8_t kind; /* The last instruction's. */
	bool direct;
	bool indirect;
	uint8_t gap; /* Why it has no such last instruction. */
	struct pd_etm_window *window;
	struct pd_etm_line *lines[2]; /* For the views to keep text in, from the arena. */
};

enum {
	PD_ETM_RECENT_WINDOWS = 8,
	PD_ETM_TARGETS = 4096,
	PD_ETM_MAX_BLOCK_SIZE = 256 << 10,
	PD_ETM_LONG_NAMES = 512, /* Bytes of a file's name and a symbol's together. */
};

/** Starts zeroed. */
struct pd_etm_code {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
	const struct pd_etm_run *run;
	struct pd_job *job;
	pd_epoch epoch;
	bool weighs_names;
	size_t longest_met;

	/* What has been looked up for this run. */
	struct pd_etm_owner owner;
	const struct pd_process *process;
	struct {
		const struct pd_process *process;
		struct pd_etm_window *window;
	} recent[PD_ETM_RECENT_WINDOWS];
	size_t replaced;

	struct pd_names window_keys;
	PD_VECTOR(struct pd_etm_window *) windows; /* By key. */
	PD_VECTOR(struct pd_etm_block *) blocks;   /* By number. */
	struct pd_map spans;			   /* By the first block's number, and the size. */
	struct pd_etm_block *targets[PD_ETM_TARGETS]; /* Of indirect branches, by their low bits. */
	size_t line_bytes;
	struct pd_arena arena;
};

static inline uint64_t pd_etm_address(uint64_t pc)
{
	return pc & ~UINT64_C(1);
}

/** Mappings are taken as they stood when the run's stretch ended. */
bool pd_etm_code_open(struct pd_etm_code *code, struct pd_capture *capture,
		      const struct pd_etm_run *run, struct pd_job *job);

struct pd_etm_owner pd_etm_owner_of(const struct pd_etm_code *code,
				    const struct pd_etm_context *context);

/** The mapping at an address, or NULL. This looks for no binary. */
const struct pd_region *pd_etm_region_at(struct pd_etm_code *code, struct pd_etm_owner owner,
					 uint64_t address);

/* These fail, with NULL, only as a job does. Code that cannot be had is marked with a gap. */

struct pd_etm_window *pd_etm_window_at(struct pd_etm_code *code, struct pd_etm_owner owner,
				       uint64_t address);
struct pd_etm_block *pd_etm_block_at(struct pd_etm_code *code, struct pd_etm_owner owner,
				     uint64_t pc);

/** A block of a given size that starts where another does, whatever branches lie in it. */
struct pd_etm_block *pd_etm_span_of(struct pd_etm_code *code, struct pd_etm_block *first,
				    uint32_t size);

/** The window's code at an address and after it; nothing if it is not to be had. */
struct pd_bytes pd_etm_code_at(struct pd_etm_code *code, const struct pd_etm_window *window,
			       uint64_t address);

/**
 * While names are weighed, no block points to one with long names, and looking such a block up
 * raises `longest_met` to their size. To begin may empty the cache, so do it before opening.
 */
void pd_etm_weigh_names(struct pd_etm_code *code, bool weigh);

bool pd_etm_code_is_full(const struct pd_etm_code *code);

/** Frees all windows, blocks and lines. */
void pd_etm_code_forget(struct pd_etm_code *code);
