#include "etm/fallback.h"

/** Something happens at an address, and so whatever still waits for its own gets none. */
static struct pd_etm_block *resume(struct pd_etm_flow *flow, uint64_t pc)
{
	pd_etm_flow_arrive(flow, 0);
	return pd_etm_block_at(flow->code, flow->state.owner, pc);
}

/** OpenCSD's range runs through any branch on its way to a source address or an exception. */
static struct pd_etm_block *reach_last_block(struct pd_etm_flow *flow,
					     const struct pd_etm_element *element)
{
	struct pd_etm_block *block = resume(flow, element->pc);
	uint32_t left = element->size;
	for (size_t count = 1; block && !block->gap && block->size < left; count++) {
		if (!element->skips || count == PD_ETM_MAX_SKIPPED) {
			pd_etm_flow_lose_at(flow, PD_GAP_INCONSISTENT, block);
			return NULL;
		}
		pd_etm_flow_range(flow, block, false);
		left -= block->size;
		block = resume(flow, block->pc + block->size);
	}
	return block && left ? pd_etm_span_of(flow->code, block, left) : block;
}

static void follow_range(struct pd_etm_flow *flow, const struct pd_etm_element *element)
{
	struct pd_etm_block *block = reach_last_block(flow, element);
	if (!block)
		return;
	if (block->gap) {
		pd_etm_flow_lose_at(flow, block->gap, block);
		return;
	}
	pd_etm_flow_range(flow, block, element->taken);
	if (element->taken && block->indirect)
		pd_etm_flow_hold(flow, PD_STEP_INDIRECT, block, 0);
}

static void follow_exception(struct pd_etm_flow *flow, const struct pd_etm_element *element)
{
	struct pd_etm_block *block = resume(flow, element->pc);
	if (block)
		pd_etm_flow_hold(flow, PD_STEP_EXCEPTION, block, (uint8_t)element->value);
}

static void follow_missing_code(struct pd_etm_flow *flow, const struct pd_etm_element *element)
{
	struct pd_etm_block *block = resume(flow, element->pc);
	if (block)
		pd_etm_flow_lose_at(flow, block->gap ?: PD_GAP_NO_CODE, block);
}

void pd_etm_follow_element(struct pd_etm_flow *flow, const struct pd_etm_element *element)
{
	switch (element->type) {
	case PD_ELEMENT_CONTEXT:
		flow->state.owner = pd_etm_owner_of(flow->code, element->context);
		break;
	case PD_ELEMENT_ADDRESS:
		pd_etm_flow_arrive(flow, element->pc);
		break;
	case PD_ELEMENT_RANGE:
		follow_range(flow, element);
		break;
	case PD_ELEMENT_EXCEPTION:
		follow_exception(flow, element);
		break;
	case PD_ELEMENT_NO_CODE:
		follow_missing_code(flow, element);
		break;
	case PD_ELEMENT_RANGE_WITHOUT_PATH:
		pd_etm_flow_lose(flow, PD_GAP_NO_PATH, element->offset);
		break;
	case PD_ELEMENT_GAP:
		pd_etm_flow_lose(flow, (enum pd_etm_gap)element->value, element->offset);
		break;
	case PD_ELEMENT_TRACE_ON:
	case PD_ELEMENT_END:
		pd_etm_flow_break(flow);
		break;
	default:
		break;
	}
}
