/* Elements: what packets say once the code has been followed, which OpenCSD does. */
#pragma once

#include "etm/code.h"

enum pd_etm_element_type {
	PD_ELEMENT_GAP,
	PD_ELEMENT_TRACE_ON,
	PD_ELEMENT_CONTEXT,
	PD_ELEMENT_ADDRESS,
	PD_ELEMENT_RANGE,
	PD_ELEMENT_RANGE_WITHOUT_PATH,
	PD_ELEMENT_NO_CODE,
	PD_ELEMENT_EXCEPTION,
	PD_ELEMENT_EXCEPTION_RETURN,
	PD_ELEMENT_TIMESTAMP,
	PD_ELEMENT_CYCLE_COUNT,
	PD_ELEMENT_EVENT,
	PD_ELEMENT_END,
};

struct pd_etm_element {
	enum pd_etm_element_type type;
	uint64_t offset; /* Of its packet, among the CPU's bytes. */
	const struct pd_etm_context *context;
	uint64_t pc; /* A range's start, an exception's return address, or where code is missing. */
	/* The gap's reason, the range's instructions, a time, cycles, or some other number. */
	uint64_t value;
	uint32_t size; /* Of a range, and of its last instruction. */
	uint8_t last_size;
	enum pd_instruction_kind last_kind;
	bool indirect;
	bool taken;
	bool skips; /* It ends at a source address, past any branches that were not taken. */
};

typedef void pd_etm_element_visitor(void *context, const struct pd_etm_element *element);

struct pd_etm_elements;

/** For the run that `code` was opened with, from its next address. NULL on failure. */
struct pd_etm_elements *pd_etm_elements_create(struct pd_etm_code *code,
					       pd_etm_element_visitor *visit, void *context);
void pd_etm_elements_destroy(struct pd_etm_elements *elements);

/** Takes every packet in turn, once the parser has seen it. */
void pd_etm_elements_feed(struct pd_etm_elements *elements, const struct pd_etm_packet *packet,
			  const struct pd_etm_parser *parser);
