#include "etm/element.h"

#include "etm/opencsd.h"
#include "etm/returns.h"
#include "etm/speculation.h"

struct pd_etm_elements {
	struct pd_etm_code *code;
	pd_etm_element_visitor *visit;
	void *visit_context;
	struct pd_etm_resolver resolver;
	struct pd_opencsd *opencsd;
	struct pd_etm_context context;
	struct pd_etm_returns returns;
	uint64_t offset;      /* Of the fact at hand. */
	bool at_source;	      /* That is a source address. */
	struct pd_etm_fact q; /* One that waits for its address, if its type says so. */
	enum {
		ADRIFT,
		IN_GAP,	  /* Adrift, and an element has said so. */
		BRANCHED, /* Indirectly: to the next address, or where the return stack says. */
		PLACED,
	} state;
};

static void announce(struct pd_etm_elements *elements, enum pd_etm_element_type type, uint64_t pc,
		     uint64_t value)
{
	struct pd_etm_element element = { type, elements->offset, &elements->context, pc, value };
	elements->visit(elements->visit_context, &element);
}

static void cast_off(struct pd_etm_elements *elements)
{
	elements->state = ADRIFT;
	elements->returns.count = 0;
	elements->q.type = PD_PACKET_IGNORE;
}

static void lose(struct pd_etm_elements *elements, enum pd_etm_gap gap)
{
	if (elements->state != IN_GAP || gap != PD_GAP_NO_ADDRESS)
		announce(elements, PD_ELEMENT_GAP, 0, gap);
	cast_off(elements);
	elements->state = IN_GAP;
}

static void take_from_opencsd(void *context, const struct pd_etm_element *found)
{
	struct pd_etm_elements *elements = context;
	struct pd_etm_element element = *found;
	element.offset = elements->offset;
	element.context = &elements->context;
	element.skips = elements->at_source;
	/* OpenCSD takes any branch at the end of a Q packet's range for a taken one. */
	if (elements->q.type == PD_PACKET_Q && element.pc + element.size == elements->q.pc)
		element.taken = false;
	elements->visit(elements->visit_context, &element);
	if (element.type == PD_ELEMENT_NO_CODE) {
		cast_off(elements);
		elements->state = IN_GAP;
	}
	if (element.type != PD_ELEMENT_RANGE || !element.taken)
		return;
	if (element.last_kind == PD_INSTRUCTION_CALL && elements->code->run->unit->return_stack)
		pd_etm_push_return(&elements->returns, element.pc + element.size);
	if (element.indirect)
		elements->state = BRANCHED;
}

static void go_to(struct pd_etm_elements *elements, uint64_t pc)
{
	pd_opencsd_go_to(elements->opencsd, pc);
	elements->state = PLACED;
}

static void arrive(struct pd_etm_elements *elements, uint64_t pc)
{
	announce(elements, PD_ELEMENT_ADDRESS, pc, 0);
	go_to(elements, pc);
}

/** For a fact that needs to know where the code is. If nothing tells, that is a gap. */
static bool is_placed(struct pd_etm_elements *elements)
{
	if (elements->state == BRANCHED && elements->returns.count)
		arrive(elements, pd_etm_pop_return(&elements->returns));
	if (elements->state == PLACED && elements->context.known && elements->q.type != PD_PACKET_Q)
		return true;
	lose(elements, PD_GAP_NO_ADDRESS);
	return false;
}

static void take_address(struct pd_etm_elements *elements, uint64_t pc)
{
	elements->q.pc = pc;
	bool counted = elements->q.has_value && elements->q.value;
	if (elements->q.type == PD_PACKET_Q && counted)
		pd_opencsd_q(elements->opencsd, (uint32_t)elements->q.value, pc);
	else if (elements->q.type == PD_PACKET_Q)
		lose(elements, PD_GAP_NO_PATH);
	elements->q.type = PD_PACKET_IGNORE;
	arrive(elements, pc);
}

static void take_q(struct pd_etm_elements *elements, const struct pd_etm_fact *fact)
{
	if (is_placed(elements))
		elements->q = *fact;
	if (fact->has_address)
		take_address(elements, fact->pc);
}

static void take_source(struct pd_etm_elements *elements, uint64_t pc)
{
	if (!is_placed(elements))
		go_to(elements, pc);
	if (elements->context.known)
		pd_opencsd_source(elements->opencsd, pc);
}

static void take_exception(struct pd_etm_elements *elements, const struct pd_etm_fact *fact)
{
	if (fact->at_target)
		arrive(elements, fact->pc);
	else if (is_placed(elements))
		pd_opencsd_exception(elements->opencsd, fact->pc);
	if (elements->context.known)
		announce(elements, PD_ELEMENT_EXCEPTION, fact->pc, fact->value);
	go_to(elements, fact->pc);
}

static void take_context(struct pd_etm_elements *elements, const struct pd_etm_context *context)
{
	elements->context = *context;
	pd_opencsd_set_owner(elements->opencsd, pd_etm_owner_of(elements->code, context));
	announce(elements, PD_ELEMENT_CONTEXT, 0, 0);
}

static void take_placed(struct pd_etm_elements *elements, const struct pd_etm_fact *fact)
{
	if (fact->type == PD_PACKET_ADDRESS)
		take_address(elements, fact->pc);
	else if (fact->type == PD_PACKET_SOURCE_ADDRESS)
		take_source(elements, fact->pc);
	else if (fact->type == PD_PACKET_EXCEPTION_ADDRESS)
		take_exception(elements, fact);
}

static void take_fact(void *context, const struct pd_etm_fact *fact)
{
	struct pd_etm_elements *elements = context;
	elements->offset = fact->offset;
	elements->at_source = fact->type == PD_PACKET_SOURCE_ADDRESS;
	if (fact->gap)
		lose(elements, fact->gap);
	if (fact->context.known && (fact->has_context || !elements->context.known))
		take_context(elements, &fact->context);
	elements->context.known &= fact->context.known;
	switch (fact->type) {
	case PD_PACKET_ATOMS:
		if (is_placed(elements))
			pd_opencsd_atom(elements->opencsd, fact->value);
		break;
	case PD_PACKET_Q:
		take_q(elements, fact);
		break;
	case PD_PACKET_TRACE_INFO:
		elements->returns.count = 0;
		break;
	case PD_PACKET_TRACE_ON:
	case PD_PACKET_RESET:
		cast_off(elements);
		announce(elements, PD_ELEMENT_TRACE_ON, 0, 0);
		break;
	case PD_PACKET_TRANSACTION_FAILURE:
		lose(elements, PD_GAP_NO_PATH);
		break;
	case PD_PACKET_EXCEPTION_RETURN:
		announce(elements, PD_ELEMENT_EXCEPTION_RETURN, 0, 0);
		break;
	case PD_PACKET_TIMESTAMP:
		announce(elements, PD_ELEMENT_TIMESTAMP, 0, fact->value);
		break;
	case PD_PACKET_CYCLE_COUNT:
		if (fact->has_value)
			announce(elements, PD_ELEMENT_CYCLE_COUNT, 0, fact->value);
		break;
	case PD_PACKET_EVENT:
		announce(elements, PD_ELEMENT_EVENT, 0, fact->value);
		break;
	case PD_PACKET_END:
		announce(elements, PD_ELEMENT_END, 0, 0);
		break;
	default:
		if (fact->has_address)
			take_placed(elements, fact);
	}
	if (pd_opencsd_recover(elements->opencsd)) {
		elements->context.known = false;
		lose(elements, PD_GAP_INCONSISTENT);
	}
}

struct pd_etm_elements *pd_etm_elements_create(struct pd_etm_code *code,
					       pd_etm_element_visitor *visit, void *context)
{
	struct pd_etm_elements *elements = pd_allocate(1, sizeof(*elements), &code->job->error);
	if (!elements)
		return NULL;
	*elements =
		(struct pd_etm_elements){ code, visit, context,
					  .resolver = { code->run->unit, take_fact, elements } };
	elements->opencsd = pd_opencsd_create(code, take_from_opencsd, elements);
	if (elements->opencsd)
		return elements;
	free(elements);
	return NULL;
}

void pd_etm_elements_destroy(struct pd_etm_elements *elements)
{
	if (!elements)
		return;
	pd_opencsd_destroy(elements->opencsd);
	free(elements->resolver.queue.items);
	free(elements);
}

void pd_etm_elements_feed(struct pd_etm_elements *elements, const struct pd_etm_packet *packet,
			  const struct pd_etm_parser *parser)
{
	pd_etm_resolve(&elements->resolver, packet, parser, &elements->code->job->error);
}
