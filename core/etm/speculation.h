/*
 * Turns packets into what really happened: complete values in place of compressed ones, one atom at
 * a time, and nothing that the trace unit has not committed.
 */
#pragma once

#include "etm/packet.h"

struct pd_etm_fact {
	enum pd_etm_packet_type type;
	enum pd_etm_gap gap;
	uint64_t offset;
	uint64_t pc;
	uint64_t value; /* An atom, an exception's number, a time or the packet's count. */
	struct pd_etm_context context;
	bool has_value;
	bool has_address;
	bool has_context;
	bool at_target; /* As pd_etm_parser.exception_at_target. */
};

/** Starts zeroed, apart from the first three. The owner frees queue.items. */
struct pd_etm_resolver {
	const struct pd_etm_unit *unit;
	void (*release)(void *context, const struct pd_etm_fact *fact);
	void *context;
	PD_VECTOR(struct pd_etm_fact) queue;
	size_t depth; /* How many in the queue await a commit. */
	bool started; /* That depth is the trace unit's own. */
};

/** Takes every packet in turn, once the parser has seen it. */
void pd_etm_resolve(struct pd_etm_resolver *resolver, const struct pd_etm_packet *packet,
		    const struct pd_etm_parser *parser, struct pd_error *err);
