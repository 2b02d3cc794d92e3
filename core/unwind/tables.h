/* The rule for each address, made once from its binary's tables. Any number of threads may ask. */
#pragma once

#include <sys/mman.h>

#include "symbols/binaries.h"
#include "unwind/rule.h"

/** Where a frame is. */
struct pd_code_site {
	const struct pd_arch *arch;
	const struct pd_region *region;
	uint64_t address;
	bool is_exact; /* The code stopped here. Otherwise it is the last byte of a call. */
};

/** A capture, and those of its analyses that rules are made from. */
struct pd_rule_source {
	struct pd_capture *capture;
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
};

/** Lives as long as the capture; NULL on failure. Takes a lock, so keep the answers that recur. */
const struct pd_rule *pd_rule_at(const struct pd_rule_source *source,
				 const struct pd_code_site *site, struct pd_job *job);

/** Old mapping records state no protection. */
static inline bool pd_may_be_code(const struct pd_region *region)
{
	return !region->prot || region->prot & PROT_EXEC;
}
