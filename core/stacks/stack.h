/* A sample as a profile sees it: whose it is, what it weighs, and the frames of its stack. */
#pragma once

#include "format/records/sample.h"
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

/** `lane` is below the pool's width, and no two calls have the same one at once. */
typedef bool pd_stack_visitor(void *context, size_t lane, struct pd_stack *stack,
			      struct pd_job *job);

/**
 * Reads every sample that may count for an event, on all cores and in no particular order. If the
 * visitor names frames, call pd_prefetch_kernel() first.
 */
bool pd_scan_stacks(struct pd_capture *capture, size_t event, pd_stack_visitor *visit,
		    void *context, struct pd_job *job);

enum {
	PD_BUNCH_SIZE = 32
};

struct pd_bunch {
	const struct pd_record *samples;
	size_t count; /* PD_BUNCH_SIZE at most. */
};

typedef bool pd_bunch_visitor(void *context, size_t lane, struct pd_stack *stack,
			      struct pd_bunch bunch, struct pd_job *job);

/** The same, for a visitor that reads samples itself, so that their waits for memory overlap. */
bool pd_scan_bunches(struct pd_capture *capture, size_t event, pd_bunch_visitor *visit,
		     void *context, struct pd_job *job);

/** Weights stop at the largest number rather than wrap. */
PD_INLINE void pd_add_weight(uint64_t *sum, uint64_t weight)
{
	if (__builtin_add_overflow(*sum, weight, sum))
		*sum = UINT64_MAX;
}
