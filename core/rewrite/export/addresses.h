/*
 * Every code address of a sample: its ip, its whole call chain, and its branches. Finding the
 * mappings that samples hit and moving their addresses both go through here, so they cannot differ.
 */
#pragma once

#include "profile/observer.h"

/** Returns what takes the place of an address. The region is NULL if nothing was mapped there. */
typedef uint64_t pd_address_visitor(void *context, const struct pd_region *region,
				    uint64_t address);

enum {
	PD_RECENT_RANGES = 8,
	/* As sample_max_stack: a chain of just the depth that it states would pass for cut. */
	PD_NO_DEPTH_LIMIT = UINT16_MAX,
};

/** For one thread at a time. Set the first four members, and leave the rest zero. */
struct pd_address_walker {
	struct pd_observer *observer;
	pd_address_visitor *visit; /* NULL leaves each address as it is. */
	void *context;
	bool exact_callers; /* Write callers as simpleperf does, not as return addresses. */

	PD_VECTOR(uint64_t) chain; /* In the host's byte order. */
	pd_buffer branches;
	struct pd_recent_range {
		const struct pd_process *owner;
		struct pd_mapped_range range;
	} recent[PD_RECENT_RANGES]; /* The one used last comes first. */
};

void pd_address_walker_deinit(struct pd_address_walker *walker);

/**
 * Visits the addresses of the sample that the observer read last, unwinding it if need be. The new
 * chain is left in walker->chain; the new ip and branches go to `sample`.
 */
bool pd_walk_addresses(struct pd_address_walker *walker, struct pd_sample *sample,
		       struct pd_job *job);

/** Visits an address that may be the process's or the kernel's. */
uint64_t pd_walk_any_address(struct pd_address_walker *walker, uint64_t address);
