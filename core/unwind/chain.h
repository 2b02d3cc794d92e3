/* The addresses of a sample's stack, gathered from wherever the capture has them. */
#pragma once

#include "unwind/dump.h"
#include "unwind/outside_chains.h"

struct pd_chain {
	/*
	 * Innermost first, and little-endian. As in the kernel's call chains, PD_CONTEXT_* markers
	 * say whose addresses follow; before the first, the sample's mode does. The first address,
	 * and each one after a marker, is an ip. The others are return addresses.
	 */
	struct pd_words entries;
	size_t exact_from; /* From this entry on, a caller's address lies within its call. */
	enum pd_stack_end end;
};

/** What all chain readers of a capture share. */
struct pd_chain_sources {
	struct pd_capture *capture;
	const struct pd_outside_chains *outside;
	bool has_simpleperf_chains;
	bool callers_are_exact; /* simpleperf moves each return address back into its call. */
};

/** Takes a pass over the blocks that have chains of their own, the first time. */
const struct pd_chain_sources *pd_chain_sources_of(struct pd_capture *capture, struct pd_job *job);

/** For one thread at a time. Starts zeroed, apart from its sources. */
struct pd_chain_reader {
	const struct pd_chain_sources *sources;
	pd_buffer loaded;
	uint64_t ip; /* The whole chain of a sample that has no other address. */
	pd_addresses joined;
	struct pd_unwinder *unwinder; /* NULL until a sample needs it. */
};

void pd_chain_reader_deinit(struct pd_chain_reader *reader);

/** Whether the user part of a chain is in a later record. A cookie then ends the chain. */
PD_INLINE bool pd_is_deferred(struct pd_words chain)
{
	return chain.count >= 2 && pd_word(chain, chain.count - 2) == PD_CONTEXT_USER_DEFERRED;
}

/** The most addresses that the kernel would put in its chain. */
PD_INLINE size_t pd_kernel_depth_limit(const struct pd_sample *sample)
{
	const struct pd_event *event = sample->who.event;
	return event && event->attr.sample_max_stack ? event->attr.sample_max_stack : SIZE_MAX;
}

/** The slow part of pd_read_chain(). */
bool pd_join_chain(struct pd_chain_reader *reader, const struct pd_sample *sample,
		   enum pd_mode mode, const struct pd_moment *moment, struct pd_chain *chain,
		   struct pd_job *job);

/**
 * The chain borrows from the sample or the reader. If the capture has no address for it, it is the
 * sample's ip, or else empty.
 */
PD_INLINE bool pd_read_chain(struct pd_chain_reader *reader, const struct pd_sample *sample,
			     enum pd_mode mode, const struct pd_moment *moment,
			     struct pd_chain *chain, struct pd_job *job)
{
	const uint64_t sources = PD_SAMPLE_CALLCHAIN | PD_SAMPLE_BRANCH_STACK |
				 PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER;
	struct pd_words own = sample->callchain;
	bool is_usual = (sample->has & sources) == PD_SAMPLE_CALLCHAIN && !own.big_endian &&
			own.count >= 2 && own.count <= pd_kernel_depth_limit(sample) &&
			pd_word(own, 1) < PD_CONTEXT_FIRST &&
			(mode != PD_MODE_KERNEL || pd_word(own, 0) != PD_CONTEXT_USER) &&
			pd_word(own, own.count - 1) != PD_CONTEXT_USER && !pd_is_deferred(own) &&
			!reader->sources->has_simpleperf_chains;
	if ((sample->has & (sources | PD_SAMPLE_IP)) == PD_SAMPLE_IP &&
	    sample->ip < PD_CONTEXT_FIRST && !reader->sources->has_simpleperf_chains) {
		reader->ip = htole64(sample->ip);
		*chain = (struct pd_chain){ { (const uint8_t *)&reader->ip, 1 }, SIZE_MAX };
		return true;
	}
	if (!is_usual)
		return pd_join_chain(reader, sample, mode, moment, chain, job);
	*chain = (struct pd_chain){ own, reader->sources->callers_are_exact ? 0 : SIZE_MAX };
	return true;
}
