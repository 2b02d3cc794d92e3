/* A sample as a profile sees it: whose it is, what it weighs, and the frames of its stack. */
#pragma once

#include "format/sample.h"
#include "stacks/frames.h"

/** What a sample counts for. See readings.h for why there can be several, or none. */
struct pd_share {
	const struct pd_event *event;
	uint64_t weight;
};

/** One thread's view of the sample that it read last, with the caches behind that. */
struct pd_stack {
	struct pd_sample sample;
	enum pd_mode mode;
	int32_t pid; /* These two are -1 if the sample does not say. */
	int32_t tid;
	const struct pd_label *comm; /* For a thread with no name, `:TID`. */
	struct pd_bytes raw_comm;    /* Unescaped, where that differs; otherwise empty. */
	PD_VECTOR(struct pd_share) shares;

	/* Set by pd_find_frames(): */
	PD_VECTOR(struct pd_frame *) frames; /* Innermost first. */
	uint64_t line_bytes;		     /* The sum of their line_size, as they were found. */
	bool unfinished;		     /* Its deferred user part never came. */
	bool not_unwound;		     /* It has a stack dump in place of its user part. */

	struct pd_frame_cache cache;
};

/** Lends a stack, whose caches are warm if another thread has used it before. NULL on failure. */
struct pd_stack *pd_borrow_stack(struct pd_capture *capture, struct pd_job *job);

/** Takes NULL too. */
void pd_return_stack(struct pd_stack *stack);

/** Reads a sample, as far as it is whole. False if it counts for nothing, and on failure. */
bool pd_read_stack(struct pd_stack *stack, const struct pd_record *record, struct pd_job *job);

/** Names the sample's call chain, with the parts that other records hold; failing that, its ip. */
bool pd_find_frames(struct pd_stack *stack, struct pd_job *job);

/**
 * A number that two samples share only if their thread names and frames would be the same, which is
 * much cheaper than the frames. 0 if the sample alone does not tell. It holds for this `stack`
 * only.
 */
uint64_t pd_fingerprint(const struct pd_stack *stack);

/** Sets only `unfinished` and `not_unwound`, and so looks for no binary. */
bool pd_check_chain(struct pd_stack *stack, struct pd_job *job);

/**
 * The frame at the sample's ip; without an ip, that of address 0 in no mapping. Call it after
 * pd_find_frames(), or in place of that. NULL on failure.
 */
struct pd_frame *pd_find_ip_frame(struct pd_stack *stack, struct pd_job *job);

/** Drops the frames with which Android's runtime runs a Java method, as simpleperf does. */
void pd_drop_runtime_frames(struct pd_stack *stack);

#define PD_ALL_EVENTS SIZE_MAX

/**
 * Reads every sample that may count for an event, on all cores and in no particular order.
 * `lane` is below the pool's width, and no two calls have the same one at once.
 */
bool pd_scan_stacks(struct pd_capture *capture, size_t event,
		    bool (*visit)(void *context, size_t lane, struct pd_stack *stack,
				  struct pd_job *job),
		    void *context, struct pd_job *job);

struct pd_reader;

/** The same, for a visitor that takes the records out of each block itself. */
bool pd_scan_blocks(struct pd_capture *capture, size_t event,
		    bool (*visit)(void *context, size_t lane, struct pd_stack *stack,
				  struct pd_reader *reader, struct pd_job *job),
		    void *context, struct pd_job *job);

/** Weights stop at the largest number rather than wrap. */
PD_INLINE void pd_add_weight(uint64_t *sum, uint64_t weight)
{
	if (__builtin_add_overflow(*sum, weight, sum))
		*sum = UINT64_MAX;
}
