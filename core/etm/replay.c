#include "etm/replay.h"

struct packet_replay {
	struct pd_etm_flow *flow;
	struct pd_etm_flow_state *state;
	const struct pd_etm_parser *parser;
	const struct pd_etm_input *input;
	const uint8_t *start;	    /* Of the packets at hand. */
	struct pd_etm_block *block; /* If set, it is next and stands in for state->pc. */
};

static void set_pc(struct packet_replay *r, uint64_t pc)
{
	r->block = NULL;
	r->state->pc = pc;
	r->state->has_pc = true;
}

static void settle(struct packet_replay *r)
{
	if (r->block)
		set_pc(r, r->block->pc);
}

/** More has happened, and no address came first: then a branch went where the return stack says. */
static void resume(struct packet_replay *r)
{
	struct pd_etm_flow_state *state = r->state;
	if (state->pending_type == PD_STEP_INDIRECT && state->returns.count) {
		set_pc(r, pd_etm_pop_return(&state->returns));
		pd_etm_flow_arrive(r->flow, state->pc);
	} else if (state->pending_type) {
		pd_etm_flow_arrive(r->flow, 0);
	}
}

/** The block at the pc, even one with a gap. NULL, after a gap step, if there is no pc. */
static struct pd_etm_block *look_up(struct packet_replay *r)
{
	resume(r);
	if (r->state->has_pc && r->parser->context.known)
		return pd_etm_block_at(r->flow->code, r->state->owner, r->state->pc);
	pd_etm_flow_lose(r->flow, PD_GAP_NO_ADDRESS,
			 pd_etm_input_offset(r->input) - (uint64_t)(r->input->next - r->start));
	return NULL;
}

/** The block that the next atom is for; NULL after a gap step. */
static struct pd_etm_block *enter(struct packet_replay *r)
{
	struct pd_etm_block *block = look_up(r);
	if (block && block->gap) {
		pd_etm_flow_lose_at(r->flow, block->gap, block);
		return NULL;
	}
	if (block)
		r->state->gap = PD_GAP_NONE;
	return block;
}

/** Leaves a block that has no successor for the atom yet, and gives it one if it can have one. */
PD_INLINE struct pd_etm_block *leave(struct packet_replay *r, struct pd_etm_block *block,
				     bool taken)
{
	bool branched = taken && block->kind >= PD_INSTRUCTION_JUMP;
	bool pushes =
		branched && block->kind == PD_INSTRUCTION_CALL && r->input->run->unit->return_stack;
	if (pushes)
		pd_etm_push_return(&r->state->returns, block->pc + block->size);
	if (branched && block->indirect) {
		pd_etm_flow_hold(r->flow, PD_STEP_INDIRECT, block, 0);
		r->state->has_pc = false;
		return NULL;
	}
	set_pc(r, branched ? block->target : block->pc + block->size);
	if (pushes)
		return NULL;
	struct pd_etm_block *next = pd_etm_block_at(r->flow->code, r->state->owner, r->state->pc);
	if (!next || next->gap)
		return NULL;
	if (next->window == block->window && !next->long_names)
		block->next[taken] = next;
	return next;
}

/** Nearly all the time goes here. `tally` is a constant: see pd_etm_flow.tallies. */
PD_INLINE void follow_atoms(struct packet_replay *r, uint64_t atoms, size_t count, bool tally)
{
	struct pd_etm_flow *flow = r->flow;
	struct pd_etm_block *block = r->block;
	int32_t tid = r->state->owner.tid;
	while (count && (block || (block = enter(r)))) {
		struct pd_etm_step *step = flow->steps + flow->count;
		struct pd_etm_block *left;
		size_t before = count;
		size_t taken;
		do {
			taken = atoms & 1;
			if (tally)
				block->counts[taken]++;
			else
				pd_etm_set_range(step++, block, tid, taken);
			left = block;
			block = block->next[taken];
			atoms >>= 1;
		} while (--count && block);
		flow->count = (size_t)(step - flow->steps);
		flow->total += tally ? before - count : 0;
		if (flow->count >= PD_ETM_STEP_BATCH)
			pd_etm_flow_flush(flow);
		block = block ?: leave(r, left, taken);
	}
	r->block = block;
}

/** Takes as many atom packets as a word holds, since the end of each loop is mispredicted. */
PD_INLINE void follow_atom_packets(struct packet_replay *r, struct pd_etm_input *input, bool tally)
{
	const uint8_t *next = input->next;
	const uint8_t *limit = input->limit;
	uint64_t atoms = 0;
	size_t count = 0;
	do {
		struct pd_etm_atoms more = pd_etm_atom_headers[*next++ - PD_FIRST_ATOM_HEADER];
		atoms |= (uint64_t)more.taken << count;
		count += more.count;
	} while ((*next >= PD_FIRST_ATOM_HEADER) & (next < limit) &
		 (count <= PD_ETM_STEP_ROOM - PD_MAX_ATOMS));
	r->start = input->next;
	input->next = next;
	follow_atoms(r, atoms, count, tally);
}

static void follow_atom(struct packet_replay *r, bool taken)
{
	follow_atoms(r, taken, 1, false);
}

/** The branch at this address was taken, and none before it. */
static void follow_source(struct packet_replay *r, uint64_t pc)
{
	uint64_t source = pd_etm_address(pc);
	for (size_t skipped = 0; skipped < PD_ETM_MAX_SKIPPED; skipped++) {
		r->block = r->block ?: enter(r);
		if (!r->block || r->block->last > source)
			break;
		bool arrived = r->block->last == source;
		follow_atom(r, arrived);
		if (arrived)
			return;
	}
	if (r->block)
		pd_etm_flow_lose_at(r->flow, PD_GAP_INCONSISTENT, r->block);
	set_pc(r, pc);
	follow_atom(r, true);
}

/** Runs the start of the next block: an exception cannot lie past a branch that had no atom. */
static void run_until(struct packet_replay *r, uint64_t pc)
{
	struct pd_etm_block *block = look_up(r);
	uint64_t size = block ? pd_etm_address(pc) - pd_etm_address(block->pc) : 0;
	if (size == 0)
		return;
	if (size > block->size) {
		pd_etm_flow_lose_at(r->flow, block->gap ?: PD_GAP_INCONSISTENT, block);
		return;
	}
	struct pd_etm_block *span = pd_etm_span_of(r->flow->code, block, (uint32_t)size);
	if (span && span->gap)
		pd_etm_flow_lose_at(r->flow, span->gap, span);
	else if (span)
		pd_etm_flow_range(r->flow, span, false);
}

static void follow_exception(struct packet_replay *r, uint64_t pc)
{
	if (r->parser->exception_at_target)
		pd_etm_flow_arrive(r->flow, pc);
	else
		run_until(r, pc);
	set_pc(r, pc);
	struct pd_etm_block *block = r->parser->context.known ? look_up(r) : NULL;
	if (block)
		pd_etm_flow_hold(r->flow, PD_STEP_EXCEPTION, block, r->parser->exception);
}

static void follow_packet(struct packet_replay *r, const struct pd_etm_packet *packet)
{
	uint64_t pc = r->parser->addresses[0];
	settle(r);
	if (packet->gap)
		pd_etm_flow_lose(r->flow, packet->gap, packet->offset);
	if (!r->parser->informed) {
		pd_etm_flow_break(r->flow);
		return;
	}
	if (packet->has_context)
		r->state->owner = pd_etm_owner_of(r->flow->code, &r->parser->context);
	switch (packet->type) {
	case PD_PACKET_ADDRESS:
		pd_etm_flow_arrive(r->flow, pc);
		set_pc(r, pc);
		break;
	case PD_PACKET_SOURCE_ADDRESS:
		follow_source(r, pc);
		break;
	case PD_PACKET_EXCEPTION_ADDRESS:
		follow_exception(r, pc);
		break;
	case PD_PACKET_TRACE_INFO:
		r->state->returns.count = 0;
		break;
	case PD_PACKET_TRANSACTION_FAILURE:
		pd_etm_flow_lose(r->flow, PD_GAP_NO_PATH, packet->offset);
		break;
	case PD_PACKET_TRACE_ON:
	case PD_PACKET_RESET:
		pd_etm_flow_break(r->flow);
		break;
	default:
		break;
	}
}

/** The usual way on from an indirect branch that has just been taken: a plain address. */
PD_INLINE void follow_target(struct packet_replay *r, uint64_t pc)
{
	struct pd_etm_block *from = r->flow->pending;
	struct pd_etm_block **known = &r->flow->code->targets[pc / 4 % PD_ETM_TARGETS];
	r->state->pending_type = PD_STEP_NONE;
	pd_etm_flow_add(r->flow, (struct pd_etm_step){ from, pd_etm_address(pc),
						       r->state->owner.tid, PD_STEP_INDIRECT });
	set_pc(r, pc);
	struct pd_etm_block *block = *known;
	if (!block || block->pc != pc || block->window != from->window) {
		block = pd_etm_block_at(r->flow->code, r->state->owner, pc);
		if (!block || block->gap || block->long_names)
			return;
		*known = block;
	}
	r->block = block;
}

PD_INLINE void follow_packets(struct packet_replay *r, struct pd_etm_parser *parser,
			      struct pd_etm_input *input, bool tally)
{
	struct pd_etm_packet packet;
	while (input->next < input->limit) {
		if (*input->next >= PD_FIRST_ATOM_HEADER && parser->state == PD_PARSER_SYNCED) {
			follow_atom_packets(r, input, tally);
			if (r->state->pending_type == PD_STEP_INDIRECT &&
			    pd_etm_parse_address(parser, input))
				follow_target(r, parser->addresses[0]);
		} else {
			r->start = input->next;
			pd_etm_parse(parser, input, &packet);
			follow_packet(r, &packet);
		}
	}
}

void pd_etm_replay(struct pd_etm_flow *flow, struct pd_etm_parser *parser,
		   struct pd_etm_input *input)
{
	struct packet_replay r = { flow, &flow->state, parser, input };
	if (flow->tallies)
		follow_packets(&r, parser, input, true);
	else
		follow_packets(&r, parser, input, false);
	settle(&r);
	if (input->last) {
		struct pd_etm_packet packet = pd_etm_end_packet(input);
		follow_packet(&r, &packet);
		pd_etm_flow_break(flow);
	}
}
