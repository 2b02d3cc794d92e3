/* Finding the callers in a sample's user registers and its copy of the stack. */
#pragma once

#include "format/records/sample.h"
#include "symbols/binaries.h"
#include "unwind/stack_end.h"

enum {
	PD_MAX_UNWOUND = 8192 /* Addresses and markers from one dump. */
};

typedef PD_VECTOR(uint64_t) pd_addresses;

/** For one thread at a time. It caches rules, so keep it for many samples. */
struct pd_unwinder;

struct pd_unwinder *pd_unwinder_create(struct pd_capture *capture, struct pd_job *job);
void pd_unwinder_destroy(struct pd_unwinder *unwinder);

/** A kernel thread has no user registers, even if its event asks for them. */
static inline bool pd_has_user_registers(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_REGS_USER && sample->user_registers.abi;
}

static inline bool pd_has_stack_dump(const struct pd_sample *sample)
{
	return sample->has & PD_SAMPLE_STACK_USER && pd_has_user_registers(sample);
}

/**
 * Appends the user addresses of a sample that has a dump, innermost first. As in a call chain, the
 * first is an ip and the others are return addresses, but PD_CONTEXT_USER before an address says
 * that it is an ip again, as around a signal frame. The process may be NULL.
 *
 * A stack that stops short is no failure: `end` says why it does.
 */
bool pd_unwind_dump(struct pd_unwinder *unwinder, const struct pd_sample *sample,
		    const struct pd_process *process, pd_epoch epoch, pd_addresses *addresses,
		    enum pd_stack_end *end, struct pd_job *job);

/**
 * On arm64, a walk of frame pointers misses the caller of a function that has not stored its return
 * address. Sets `caller` to that address, from the sampled link register, or else to 0.
 */
bool pd_find_leaf_caller(struct pd_unwinder *unwinder, const struct pd_sample *sample,
			 const struct pd_process *process, pd_epoch epoch, uint64_t ip,
			 uint64_t *caller, struct pd_job *job);
