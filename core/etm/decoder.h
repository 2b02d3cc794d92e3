/* Decodes a run to packets, to OpenCSD's elements or to steps. For one thread at a time. */
#pragma once

#include "etm/element.h"
#include "etm/flow.h"

/** A branch list: an address, and the atoms that follow it until the next. */
struct pd_etm_list {
	uint64_t pc;
	struct pd_etm_context context; /* At the first atom. */
	enum {
		PD_LIST_NONE,
		PD_LIST_ADDRESSED,
		PD_LIST_OPEN,
		PD_LIST_ADRIFT, /* In a gap, until the next address. */
	} state;
};

/** A place between two fills, with all that it takes to go on from there. */
struct pd_etm_mark {
	struct pd_etm_position position;
	struct pd_etm_parser parser;
	uint32_t landmarks; /* Counts the packets that elements can be decoded from. */
	union {
		struct pd_etm_flow_state flow; /* For the replay. */
		struct pd_etm_list list;       /* For the rest. */
	};
};

enum pd_etm_depth {
	PD_ETM_PACKETS,
	PD_ETM_ELEMENTS,
	PD_ETM_STEPS,
};

/** Who gets the results. Only the function for the depth is called; `steps` may be NULL. */
struct pd_etm_visitor {
	enum pd_etm_depth depth;
	void *context;
	bool tallies; /* As pd_etm_flow.tallies. */

	/* The decoder's parser has seen the packet, and its list has not. */
	void (*packet)(void *context, const struct pd_etm_packet *packet);
	pd_etm_element_visitor *element;
	void (*steps)(void *context, const struct pd_etm_step *steps, size_t count);
};

/** Starts zeroed. It is large, and worth reusing for the code that it holds. */
struct pd_etm_decoder {
	struct pd_etm_visitor visitor;
	bool muted;
	/* Of the results that are not muted, so many are dropped, and then so many passed on. */
	uint64_t unwanted;
	uint64_t wanted;
	uint64_t atoms;
	uint32_t landmarks;
	struct pd_etm_parser parser;
	struct pd_etm_list list;
	struct pd_etm_elements *elements;
	struct pd_etm_code code;
	struct pd_etm_flow flow;
	struct pd_etm_input input;
};

/** Whether a mark has the replay's state. No mark has OpenCSD's. */
bool pd_etm_is_replayed(const struct pd_etm_unit *unit, enum pd_etm_depth depth);

/** Starts at a mark, or with NULL at the start, for up to `stop` bytes of the run's stretch. */
bool pd_etm_decoder_open(struct pd_etm_decoder *decoder, struct pd_capture *capture,
			 const struct pd_etm_run *run, const struct pd_etm_mark *mark,
			 uint64_t stop, struct pd_job *job);

/** Decodes one more fill. False at the stop, and on failure. */
bool pd_etm_decoder_advance(struct pd_etm_decoder *decoder);

struct pd_etm_mark pd_etm_decoder_mark(const struct pd_etm_decoder *decoder);

/** Between fills: empties the cache of code if it is full. */
void pd_etm_decoder_make_room(struct pd_etm_decoder *decoder);

void pd_etm_decoder_destroy(struct pd_etm_decoder *decoder);

/** Whether a packet ends the branch list before it. */
bool pd_etm_ends_list(const struct pd_etm_packet *packet);

/** The list after a packet, which the parser has seen. */
struct pd_etm_list pd_etm_next_list(const struct pd_etm_list *before,
				    const struct pd_etm_packet *packet,
				    const struct pd_etm_parser *parser);
