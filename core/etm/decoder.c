#include "etm/decoder.h"

#include "etm/fallback.h"
#include "etm/replay.h"

bool pd_etm_is_replayed(const struct pd_etm_unit *unit, enum pd_etm_depth depth)
{
	return depth == PD_ETM_STEPS && !unit->needs_opencsd;
}

static bool is_replaying(const struct pd_etm_decoder *decoder)
{
	return pd_etm_is_replayed(decoder->input.run->unit, decoder->visitor.depth);
}

/** Of the next results, how many the visitor gets, and after how many others. */
static size_t clip(struct pd_etm_decoder *decoder, size_t count, size_t *dropped)
{
	*dropped = PD_MIN(count, decoder->unwanted);
	decoder->unwanted -= *dropped;
	count = PD_MIN(count - *dropped, decoder->wanted);
	decoder->wanted -= count;
	return count;
}

static bool is_wanted(struct pd_etm_decoder *decoder)
{
	size_t dropped;
	return !decoder->muted && clip(decoder, 1, &dropped);
}

static void take_steps(void *context, const struct pd_etm_step *steps, size_t count)
{
	struct pd_etm_decoder *decoder = context;
	size_t dropped;
	count = clip(decoder, count, &dropped);
	decoder->visitor.steps(decoder->visitor.context, steps + dropped, count);
}

static void take_element(void *context, const struct pd_etm_element *element)
{
	struct pd_etm_decoder *decoder = context;
	const struct pd_etm_visitor *visitor = &decoder->visitor;
	if (visitor->depth == PD_ETM_STEPS)
		pd_etm_follow_element(&decoder->flow, element);
	else if (is_wanted(decoder))
		visitor->element(visitor->context, element);
}

bool pd_etm_decoder_open(struct pd_etm_decoder *decoder, struct pd_capture *capture,
			 const struct pd_etm_run *run, const struct pd_etm_mark *mark,
			 uint64_t stop, struct pd_job *job)
{
	pd_etm_elements_destroy(decoder->elements);
	decoder->elements = NULL;
	if (!pd_etm_code_open(&decoder->code, capture, run, job))
		return false;
	pd_etm_input_open(&decoder->input, run, mark ? &mark->position : NULL, stop);
	bool replaying = is_replaying(decoder);
	decoder->muted = false;
	decoder->unwanted = 0;
	decoder->wanted = UINT64_MAX;
	decoder->atoms = 0;
	decoder->landmarks = 0;
	decoder->parser = mark ? mark->parser : (struct pd_etm_parser){ 0 };
	decoder->list = mark && !replaying ? mark->list : (struct pd_etm_list){ 0 };
	struct pd_etm_flow *flow = &decoder->flow;
	flow->state = mark && replaying ? mark->flow : (struct pd_etm_flow_state){ 0 };
	flow->code = &decoder->code;
	flow->context = decoder;
	flow->pending = NULL;
	flow->tallies = decoder->visitor.tallies;
	flow->total = 0;
	flow->count = 0;
	if (replaying || decoder->visitor.depth == PD_ETM_PACKETS)
		return true;
	flow->state.owner = pd_etm_owner_of(&decoder->code, &(struct pd_etm_context){ 0 });
	decoder->elements = pd_etm_elements_create(&decoder->code, take_element, decoder);
	return decoder->elements;
}

bool pd_etm_ends_list(const struct pd_etm_packet *packet)
{
	switch (packet->type) {
	case PD_PACKET_UNSYNCED:
	case PD_PACKET_END:
	case PD_PACKET_TRACE_ON:
	case PD_PACKET_EXCEPTION:
	case PD_PACKET_RESET:
	case PD_PACKET_TRANSACTION_FAILURE:
	case PD_PACKET_Q:
		return true;
	default:
		return packet->gap || packet->has_address;
	}
}

struct pd_etm_list pd_etm_next_list(const struct pd_etm_list *before,
				    const struct pd_etm_packet *packet,
				    const struct pd_etm_parser *parser)
{
	struct pd_etm_list list = *before;
	if (packet->has_address && parser->informed) {
		list.pc = parser->addresses[0];
		list.state = PD_LIST_ADDRESSED;
	} else if (pd_etm_ends_list(packet)) {
		list.state =
			packet->gap || list.state == PD_LIST_ADRIFT ? PD_LIST_ADRIFT : PD_LIST_NONE;
	}
	if (packet->atoms.count && list.state == PD_LIST_NONE)
		list.state = PD_LIST_ADRIFT;
	if (packet->atoms.count && list.state == PD_LIST_ADDRESSED) {
		list.context = parser->context;
		list.state = PD_LIST_OPEN;
	}
	return list;
}

/** Return stacks and speculation leave state that only a synchronisation point clears up. */
static bool is_landmark(const struct pd_etm_unit *unit, const struct pd_etm_packet *packet)
{
	bool needs_sync = unit->return_stack || unit->max_speculation;
	return packet->type == (needs_sync ? PD_PACKET_TRACE_INFO : PD_PACKET_ADDRESS);
}

static void take_packet(struct pd_etm_decoder *decoder, const struct pd_etm_packet *packet)
{
	const struct pd_etm_visitor *visitor = &decoder->visitor;
	if (decoder->elements)
		pd_etm_elements_feed(decoder->elements, packet, &decoder->parser);
	else if (is_wanted(decoder))
		visitor->packet(visitor->context, packet);
	decoder->atoms += packet->atoms.count;
	decoder->landmarks += is_landmark(decoder->input.run->unit, packet);
	decoder->list = pd_etm_next_list(&decoder->list, packet, &decoder->parser);
}

static void take_packets(struct pd_etm_decoder *decoder)
{
	struct pd_etm_input *input = &decoder->input;
	struct pd_etm_packet packet;
	while (input->next < input->limit) {
		pd_etm_parse(&decoder->parser, input, &packet);
		take_packet(decoder, &packet);
	}
	if (input->last) {
		packet = pd_etm_end_packet(input);
		take_packet(decoder, &packet);
	}
}

bool pd_etm_decoder_advance(struct pd_etm_decoder *decoder)
{
	struct pd_job *job = decoder->code.job;
	struct pd_etm_input *input = &decoder->input;
	bool time_to_ask = decoder->elements || input->taken % PD_ETM_SLICE == 0;
	if ((time_to_ask && !pd_keep_going(job)) || !pd_etm_input_fill(input, &job->error))
		return false;
	decoder->flow.visit = decoder->visitor.steps && !decoder->muted ? take_steps : NULL;
	if (is_replaying(decoder))
		pd_etm_replay(&decoder->flow, &decoder->parser, input);
	else
		take_packets(decoder);
	pd_etm_flow_flush(&decoder->flow);
	return !pd_failed(&job->error);
}

struct pd_etm_mark pd_etm_decoder_mark(const struct pd_etm_decoder *decoder)
{
	struct pd_etm_mark mark = { pd_etm_input_position(&decoder->input), decoder->parser,
				    decoder->landmarks };
	if (is_replaying(decoder))
		mark.flow = decoder->flow.state;
	else
		mark.list = decoder->list;
	return mark;
}

void pd_etm_decoder_make_room(struct pd_etm_decoder *decoder)
{
	if (!pd_etm_code_is_full(&decoder->code))
		return;
	pd_etm_code_forget(&decoder->code);
	decoder->flow.pending = NULL;
}

void pd_etm_decoder_destroy(struct pd_etm_decoder *decoder)
{
	if (!decoder)
		return;
	pd_etm_elements_destroy(decoder->elements);
	pd_etm_code_forget(&decoder->code);
	free(decoder);
}
