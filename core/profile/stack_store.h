/*
 * Sorted stacks in a spool. Each stores only the frames after those that it shares with the one
 * before, so many samples under one long chain take little room.
 */
#pragma once

#include "profile/profile.h"

PD_INLINE size_t pd_stack_size(size_t depth)
{
	return (sizeof(struct pd_stack) + 4 * depth + 7) & ~(size_t)7;
}

/** Whether all but their frames and sums is the same. */
PD_INLINE bool pd_have_same_root(const struct pd_stack *a, const struct pd_stack *b)
{
	return a->group == b->group && a->label == b->label && a->comm == b->comm;
}

/** How many frames two stacks start with alike. */
PD_INLINE uint32_t pd_shared_depth(const struct pd_stack *a, const struct pd_stack *b)
{
	uint32_t most = PD_MIN(a->depth, b->depth);
	uint32_t depth = 0;
	while (depth + 4 <= most && memcmp(a->frames + depth, b->frames + depth, 16) == 0)
		depth += 4;
	while (depth < most && a->frames[depth] == b->frames[depth])
		depth++;
	return depth;
}

/** The order of two different numbers of a detail, by what they stand for. */
int pd_compare_frames(const struct pd_catalog *catalog, enum pd_detail detail, uint32_t a,
		      uint32_t b);

/** Starts zeroed, apart from its spool. */
struct pd_stack_writer {
	struct pd_spool *spool;
	pd_buffer pending;
};

static inline uint64_t pd_written_size(const struct pd_stack_writer *writer)
{
	return writer->spool->source.size + writer->pending.count;
}

/** Reading can begin at any stack that is written with `shared` as 0. */
bool pd_write_stack(struct pd_stack_writer *writer, const struct pd_stack *stack, uint32_t shared,
		    struct pd_error *err);

bool pd_flush_stacks(struct pd_stack_writer *writer, struct pd_error *err);

/** Stacks that were sorted in one go. */
struct pd_stack_run {
	const struct pd_spool *spool;
	struct pd_extent extent;
};

/** Fills in a profile's stacks and pages. Stacks that are in several runs are summed. */
bool pd_merge_runs(struct pd_profile *profile, const struct pd_stack_run *runs, size_t count,
		   struct pd_job *job);
