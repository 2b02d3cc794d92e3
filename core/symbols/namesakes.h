/*
 * Telling apart the functions of a table that would have one name. To demangle them all would take
 * too long, so they are grouped by pd_mangled_hash(), and a group is demangled when it is hit.
 */
#pragma once

#include "base/vector.h"

struct pd_table;

/** What must be added to a function's name to make it unique. */
enum {
	PD_NEEDS_SIGNATURE = 1,
	PD_NEEDS_SOURCE = 2,
	PD_NEEDS_ADDRESS = 4,
	PD_NEEDS_VERSION = 8, /* If it has one, and that is not the default. */
};

/** Starts zeroed. */
struct pd_namesakes {
	PD_VECTOR(uint64_t) hashes;
	/* Chains of those that share their low bits; each link is an index + 1. */
	uint32_t *first;
	uint32_t *next;
	size_t mask;
	/* By entry: */
	uint8_t *needs;
	uint64_t *plain_hashes; /* Of its demangled name; 0 until that is needed. */
};

/** Once all hashes are in. */
bool pd_chain_namesakes(struct pd_namesakes *namesakes, struct pd_error *err);

/** The needs of an entry of a sealed table, whose mutex is held. Check the error afterwards. */
unsigned pd_needs_of(struct pd_table *table, size_t index, struct pd_error *err);

/**
 * Whether a function of a sealed table has the name of a mangled one, but other parameters. Takes
 * the table's mutex. Check the error afterwards.
 */
bool pd_has_overload_of(struct pd_table *table, const char *mangled, struct pd_error *err);

void pd_namesakes_deinit(struct pd_namesakes *namesakes);
