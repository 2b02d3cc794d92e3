/* ETMv4 and ETE packets. Any bytes at all come out as packets: garbage as BAD, then UNSYNCED. */
#pragma once

#include "etm/input.h"

enum pd_etm_packet_type {
	PD_PACKET_UNSYNCED,
	PD_PACKET_BAD,
	PD_PACKET_INCOMPLETE,
	PD_PACKET_END, /* Has no bytes: the run is over. */
	PD_PACKET_ASYNC,
	PD_PACKET_TRACE_INFO,
	PD_PACKET_TRACE_ON,
	PD_PACKET_DISCARD,
	PD_PACKET_OVERFLOW,
	PD_PACKET_ATOMS,
	PD_PACKET_ADDRESS,
	PD_PACKET_SOURCE_ADDRESS,
	PD_PACKET_CONTEXT,
	PD_PACKET_EXCEPTION,
	PD_PACKET_EXCEPTION_ADDRESS, /* Where the exception would return to. */
	PD_PACKET_EXCEPTION_RETURN,
	PD_PACKET_RESET,
	PD_PACKET_TRANSACTION_START,
	PD_PACKET_TRANSACTION_COMMIT,
	PD_PACKET_TRANSACTION_FAILURE,
	PD_PACKET_TIMESTAMP,
	PD_PACKET_TIMESTAMP_MARKER,
	PD_PACKET_CYCLE_COUNT,
	PD_PACKET_COMMIT,
	PD_PACKET_CANCEL,
	PD_PACKET_MISPREDICT,
	PD_PACKET_Q,
	PD_PACKET_EVENT,
	PD_PACKET_INSTRUMENTATION,
	PD_PACKET_IGNORE,
};

/** Whether each of the next branches was taken; the oldest is the low bit. */
struct pd_etm_atoms {
	uint32_t taken;
	uint32_t count;
};

struct pd_etm_context {
	uint32_t context_id;
	uint32_t vmid;
	uint8_t level;
	bool is_64_bit;
	bool non_secure;
	bool known;
	bool has_context_id;
	bool has_vmid;
};

/** What later packets are compressed against. It starts zeroed. */
struct pd_etm_parser {
	uint64_t addresses[3]; /* The newest first. Bit 0 marks T32, here and in every `pc`. */
	uint64_t timestamp;
	struct pd_etm_context context;
	uint32_t cycle_threshold;

	uint8_t exception;
	bool exception_at_target; /* Its address is also where the last branch went. */
	bool informed;		  /* A TRACE_INFO has come since the last loss. */
	enum __attribute__((packed)) {
		PD_PARSER_FRESH,
		PD_PARSER_LOST, /* And a packet has said so. */
		PD_PARSER_SYNCED,
		PD_PARSER_IN_EXCEPTION,
	} state;
};

/** Addresses, contexts, times and exceptions are in the parser. */
struct pd_etm_packet {
	enum pd_etm_packet_type type;
	enum pd_etm_gap gap; /* If it means that trace is missing. */
	uint64_t offset;
	struct pd_bytes bytes;
	struct pd_etm_atoms atoms;
	uint32_t count; /* Of cycles, instructions, or speculative elements; or event bits. */
	uint32_t commits;
	bool mispredicts;
	bool has_count;
	bool has_address;
	bool has_context;
};

enum {
	PD_FIRST_ATOM_HEADER = 0xc0,
	PD_MAX_ATOMS = 24,
};

extern const struct pd_etm_atoms pd_etm_atom_headers[0x100 - PD_FIRST_ATOM_HEADER];

/** Reads the packet at input->next, which is before input->limit. */
void pd_etm_parse(struct pd_etm_parser *parser, struct pd_etm_input *input,
		  struct pd_etm_packet *packet);

/** A short cut for a synchronised parser: reads the next packet only if it is a plain address. */
bool pd_etm_parse_address(struct pd_etm_parser *parser, struct pd_etm_input *input);

/** The END packet, for an input that has had its last fill. */
struct pd_etm_packet pd_etm_end_packet(const struct pd_etm_input *input);
