/*
 * How often each range of code ran and each branch was taken: what optimisers want to know. Arm
 * trace and branch stacks are both counted into this, on all cores.
 */
#pragma once

#include <pthread.h>

#include "symbols/binaries.h"

enum pd_edge_kind {
	PD_EDGE_RANGE, /* From a first instruction to a last, with no taken branch between. */
	PD_EDGE_FALL_THROUGH, /* From the end of a range to the instruction after it. */
	PD_EDGE_SAMPLE,	      /* A sample's ip, at both ends. */
	PD_EDGE_BRANCH,
	/* These two follow from the branches; nobody else counts them. */
	PD_EDGE_ENTRY,	/* A branch from another binary, for the target's binary. It is from 0. */
	PD_EDGE_RETURN, /* At both ends, a place inside a function that another one branched to. */
	PD_EDGE_KINDS
};

struct pd_edge_end {
	const struct pd_binary *binary; /* NULL if unmapped; `address` is then that at run time. */
	const struct pd_symbol *symbol; /* NULL if unknown. */
	uint64_t address;		/* In the ELF file. */
	uint64_t offset;		/* In the file. */
};

struct pd_edge {
	struct pd_edge_end from;
	struct pd_edge_end to;
	uint8_t kind;
	bool is_indirect; /* Only a trace tells. */
	bool is_trap;	  /* Into or out of the kernel, so that its target was not called. */
	bool to_function; /* Its target is a function's first instruction. */
	uint64_t count;
	uint64_t mispredicted;
};

/** A binary's edges of one kind, sorted by address. */
struct pd_edge_list {
	const struct pd_edge *items;
	size_t count;
};

/** The edges that start in one binary. */
struct pd_binary_edges {
	const struct pd_binary *binary;
	struct pd_edge_list of_kind[PD_EDGE_KINDS];
};

struct pd_edge_table {
	PD_VECTOR(struct pd_edge) edges;
	struct pd_map numbers; /* Of the edges, from 1, by a hash. */
};

/** Starts zeroed, apart from the mutex. */
struct pd_edge_profile {
	pthread_mutex_t mutex; /* For the table, while counters add to it. */
	struct pd_edge_table table;
	PD_VECTOR(struct pd_binary_edges) binaries; /* Those with a range, by name. */
};

/** One thread's share of the counting. */
struct pd_edge_counter;

struct pd_edge_counter *pd_edge_counter_create(struct pd_edge_profile *profile,
					       struct pd_binaries *binaries, struct pd_error *err);

/** A run-time address. The region is NULL if it is in none. */
struct pd_code_address {
	const struct pd_region *region;
	uint64_t address;
};

/**
 * Fills in an edge's ends, and adds its counts to those of its like. The moment, which names JIT
 * code, may be NULL.
 */
bool pd_count_edge(struct pd_edge_counter *counter, struct pd_edge *edge,
		   struct pd_code_address from, struct pd_code_address to,
		   const struct pd_moment *moment, struct pd_job *job);

/** Moves what the counter has to its profile. */
bool pd_edge_counter_flush(struct pd_edge_counter *counter, struct pd_error *err);

void pd_edge_counter_destroy(struct pd_edge_counter *counter);

/** Sorts the edges by binary, once all counters are flushed. */
bool pd_edge_profile_finish(struct pd_edge_profile *profile, struct pd_error *err);

void pd_edge_profile_deinit(struct pd_edge_profile *profile);

/** By name and build ID. NULL comes first. */
int pd_compare_binaries(const struct pd_binary *a, const struct pd_binary *b);

/** Where an edge goes, or NULL if that is unknown or in another binary. */
static inline const struct pd_edge_end *pd_local_target(const struct pd_edge *edge)
{
	return edge->to.binary == edge->from.binary ? &edge->to : NULL;
}
