#include "etm/flow.h"

void pd_etm_flow_flush(struct pd_etm_flow *flow)
{
	if (flow->visit && flow->count)
		flow->visit(flow->context, flow->steps, flow->count);
	flow->total += flow->count;
	flow->count = 0;
}

void pd_etm_flow_range(struct pd_etm_flow *flow, struct pd_etm_block *block, bool taken)
{
	flow->state.gap = PD_GAP_NONE;
	struct pd_etm_step step = { 0 };
	pd_etm_set_range(&step, block, flow->state.owner.tid, taken);
	pd_etm_flow_add(flow, step);
}

void pd_etm_flow_hold(struct pd_etm_flow *flow, enum pd_etm_step_type type,
		      struct pd_etm_block *block, uint8_t detail)
{
	struct pd_etm_flow_state *state = &flow->state;
	state->pending_type = type;
	state->pending_detail = detail;
	state->pending_pc = block->pc;
	state->pending_size = block->size;
	state->pending_owner = state->owner;
	flow->pending = block;
}

static struct pd_etm_block *find_pending(struct pd_etm_flow *flow)
{
	const struct pd_etm_flow_state *state = &flow->state;
	struct pd_etm_block *block =
		pd_etm_block_at(flow->code, state->pending_owner, state->pending_pc);
	if (!block || block->size == state->pending_size)
		return block;
	return pd_etm_span_of(flow->code, block, state->pending_size);
}

void pd_etm_flow_arrive(struct pd_etm_flow *flow, uint64_t pc)
{
	struct pd_etm_flow_state *state = &flow->state;
	if (!state->pending_type)
		return;
	struct pd_etm_step step = { .block = flow->pending ?: find_pending(flow),
				    .address = pd_etm_address(pc),
				    .tid = state->pending_owner.tid,
				    .type = state->pending_type,
				    .detail = state->pending_detail };
	state->pending_type = PD_STEP_NONE;
	state->gap = PD_GAP_NONE;
	if (step.block)
		pd_etm_flow_add(flow, step);
}

void pd_etm_flow_break(struct pd_etm_flow *flow)
{
	pd_etm_flow_arrive(flow, 0);
	flow->state.has_pc = false;
	flow->state.returns.count = 0;
}

void pd_etm_flow_lose(struct pd_etm_flow *flow, enum pd_etm_gap gap, uint64_t offset)
{
	struct pd_etm_flow_state *state = &flow->state;
	pd_etm_flow_break(flow);
	/* Atoms with no address are what any gap is made of. */
	if (state->gap == gap || (state->gap && gap == PD_GAP_NO_ADDRESS))
		return;
	state->gap = gap;
	pd_etm_flow_add(flow, (struct pd_etm_step){ NULL, offset, -1, PD_STEP_GAP, .detail = gap });
}

void pd_etm_flow_lose_at(struct pd_etm_flow *flow, enum pd_etm_gap gap, struct pd_etm_block *block)
{
	struct pd_etm_flow_state *state = &flow->state;
	const struct pd_region *region = block->window->region;
	uint32_t file = region ? region->file : UINT32_MAX;
	pd_etm_flow_break(flow);
	if (state->gap == gap && state->gap_file == file && state->gap_tid == state->owner.tid)
		return;
	state->gap = gap;
	state->gap_file = file;
	state->gap_tid = state->owner.tid;
	pd_etm_flow_add(flow, (struct pd_etm_step){ block, 0, state->owner.tid, PD_STEP_GAP,
						    .detail = gap });
}
