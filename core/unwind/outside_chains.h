/*
 * User call chains that lie outside their samples: the kernel's deferred ones, matched by tid and
 * cookie, and simpleperf's, matched by tid and time.
 */
#pragma once

#include "format/capture.h"
#include "format/records/sample.h"

enum {
	PD_MAX_DEPTH = 8192 /* More than a sample can hold. Longer chains lose their outer end. */
};

struct pd_outside_chains;

/** Takes a pass over the blocks that have such records, the first time. */
const struct pd_outside_chains *pd_outside_chains_of(struct pd_capture *capture,
						     struct pd_job *job);

bool pd_has_simpleperf_chains(const struct pd_outside_chains *chains);

/*
 * These load the longest chain that matches into the buffer, and return it. If there is none, or
 * on failure, its data is NULL.
 */
struct pd_words pd_deferred_chain(const struct pd_outside_chains *chains,
				  const struct pd_identity *who, uint64_t cookie, pd_buffer *buffer,
				  struct pd_error *err);
struct pd_words pd_simpleperf_chain(const struct pd_outside_chains *chains,
				    const struct pd_identity *who, pd_buffer *buffer,
				    struct pd_error *err);
