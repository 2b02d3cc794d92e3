/* What a CPU did, as a row of steps. Both the replay and the fallback on OpenCSD produce it. */
#pragma once

#include "etm/code.h"
#include "etm/returns.h"

enum pd_etm_step_type {
	PD_STEP_NONE,
	PD_STEP_RANGE,	   /* The block ran. If it took a direct branch, that is implied. */
	PD_STEP_INDIRECT,  /* The block that ran last went to `address`; 0 if that is unknown. */
	PD_STEP_EXCEPTION, /* One struck before the block, and went to `address` likewise. */
	PD_STEP_GAP,	   /* At the block; or without one, at the trace offset `address`. */
};

struct pd_etm_step {
	struct pd_etm_block *block;
	uint64_t address;
	int32_t tid;
	uint8_t type;
	bool taken;	/* A range's atom. */
	bool jumped;	/* And with it, the block took a direct branch. */
	uint8_t detail; /* The exception's number, or the gap's reason. */
};

enum {
	PD_ETM_STEP_BATCH = 512,
	PD_ETM_STEP_ROOM = 64, /* The atoms that are followed in one go. */
	/* A source address skips branches that were not taken; garbage must not skip without end.
	 */
	PD_ETM_MAX_SKIPPED = 128,
};

/** All that following needs to resume. It starts zeroed, and points to no block. */
struct pd_etm_flow_state {
	uint64_t pc;
	struct pd_etm_owner owner;
	bool has_pc;
	/* A step that waits for its address. */
	uint8_t pending_type;
	uint8_t pending_detail;
	uint32_t pending_size;
	uint64_t pending_pc;
	struct pd_etm_owner pending_owner;
	/* The last step if that was a gap, so as not to repeat it. */
	uint8_t gap;
	uint32_t gap_file;
	int32_t gap_tid;
	struct pd_etm_returns returns;
};

struct pd_etm_flow {
	struct pd_etm_flow_state state;
	struct pd_etm_code *code;
	struct pd_etm_block *pending; /* NULL if it has yet to be looked up again. */
	/* Gets each batch of steps. Without it they are only counted. */
	void (*visit)(void *context, const struct pd_etm_step *steps, size_t count);
	void *context;
	bool tallies; /* A range may be counted in its block, in place of being a step. */
	uint64_t total;
	size_t count;
	struct pd_etm_step steps[PD_ETM_STEP_BATCH + PD_ETM_STEP_ROOM];
};

/** Member by member: GCC would build a compound literal on the stack, and stall on copying it. */
PD_INLINE void pd_etm_set_range(struct pd_etm_step *step, struct pd_etm_block *block, int32_t tid,
				bool taken)
{
	step->block = block;
	step->address = 0;
	step->tid = tid;
	step->type = PD_STEP_RANGE;
	step->taken = taken;
	step->jumped = taken & block->direct;
}

void pd_etm_flow_flush(struct pd_etm_flow *flow);

/** There is room for PD_ETM_STEP_ROOM steps after this, and after each of the calls below. */
static inline void pd_etm_flow_add(struct pd_etm_flow *flow, struct pd_etm_step step)
{
	flow->steps[flow->count++] = step;
	if (flow->count >= PD_ETM_STEP_BATCH)
		pd_etm_flow_flush(flow);
}

void pd_etm_flow_range(struct pd_etm_flow *flow, struct pd_etm_block *block, bool taken);

/** Holds back an indirect branch or an exception until its address is known. */
void pd_etm_flow_hold(struct pd_etm_flow *flow, enum pd_etm_step_type type,
		      struct pd_etm_block *block, uint8_t detail);

/** Completes the step that was held back, if there is one. */
void pd_etm_flow_arrive(struct pd_etm_flow *flow, uint64_t pc);

/** Ends the flow, until the trace gives another address. */
void pd_etm_flow_break(struct pd_etm_flow *flow);

/** Ends it with a gap in the trace, or in the code. */
void pd_etm_flow_lose(struct pd_etm_flow *flow, enum pd_etm_gap gap, uint64_t offset);
void pd_etm_flow_lose_at(struct pd_etm_flow *flow, enum pd_etm_gap gap, struct pd_etm_block *block);
