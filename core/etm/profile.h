/* How often each range ran and each branch was taken, by binary, over all CPUs. */
#pragma once

#include "etm/gap.h"
#include "symbols/binaries.h"

/** Two places in a binary: a range's first and last instruction, or a branch and its target. */
struct pd_etm_tally {
	const struct pd_binary *binary;
	uint64_t is_branch;
	uint64_t from;
	uint64_t to; /* 0 for a target that is unknown, or in another binary. */
	uint64_t count;
};

enum pd_etm_addressing {
	PD_ETM_FILE_OFFSETS, /* And every indirect branch has target 0, as simpleperf writes it. */
	PD_ETM_ELF_ADDRESSES,
};

typedef PD_VECTOR(struct pd_etm_tally) pd_etm_tallies;

struct pd_etm_profile_binary {
	const struct pd_binary *binary;
	/* Its tallies, in each addressing: the ranges, and then the branches. */
	struct {
		size_t first;
		size_t ranges;
		size_t branches;
	} rows[2];
};

struct pd_etm_profile_gap {
	const struct pd_binary *binary; /* NULL if none is at fault. */
	enum pd_etm_gap gap;
	uint64_t count;
};

struct pd_etm_profile {
	pd_etm_tallies tallies[2];			  /* By pd_etm_addressing; sorted. */
	PD_VECTOR(struct pd_etm_profile_binary) binaries; /* By name. */
	PD_VECTOR(struct pd_etm_profile_gap) gaps;
};

/** Decodes the whole trace, the first time. */
const struct pd_etm_profile *pd_etm_profile_of(struct pd_capture *capture, struct pd_job *job);
