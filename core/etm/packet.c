#include "etm/packet.h"

enum {
	ASYNC_ZEROS = 11,
	ASYNC_END = 0x80,
	TRACE_INFO = 0x01,
	IGNORE = 0x70,
	UNSYNCED_LINE = 8,
};

/* Format 6 is 3 to 23 taken branches, and one more that went either way. */
#define RUN(n, last)                                                                               \
	{                                                                                          \
		((1u << (n)) - 1) | (last) << (n), (n) + 1                                         \
	}
#define RUNS_7(n, last)                                                                            \
	RUN(n, last), RUN((n) + 1, last), RUN((n) + 2, last), RUN((n) + 3, last),                  \
		RUN((n) + 4, last), RUN((n) + 5, last), RUN((n) + 6, last)
#define FORMAT_6(last) RUNS_7(3, last), RUNS_7(10, last), RUNS_7(17, last)

/* clang-format off */
const struct pd_etm_atoms pd_etm_atom_headers[] = {
	FORMAT_6(1u),
	{ 0x00, 5 }, { 0x0a, 5 }, { 0x15, 5 },
	{ 0, 2 }, { 1, 2 }, { 2, 2 }, { 3, 2 },
	{ 0xe, 4 }, { 0x0, 4 }, { 0xa, 4 }, { 0x5, 4 },
	FORMAT_6(0u),
	{ 0x1e, 5 },
	{ 0, 1 }, { 1, 1 },
	{ 0, 3 }, { 1, 3 }, { 2, 3 }, { 3, 3 }, { 4, 3 }, { 5, 3 }, { 6, 3 }, { 7, 3 },
};
/* clang-format on */

/** One packet being read. No packet is longer than PD_ETM_MAX_PACKET, so nothing checks `at`. */
struct packet_reader {
	const uint8_t *at;
	struct pd_etm_parser *parser;
	const struct pd_etm_unit *unit;
	struct pd_etm_packet *packet;
	bool overlong;
};

/** Seven bits a byte, for as long as the top bit is set. */
static uint32_t read_number(struct packet_reader *r, unsigned max_bytes)
{
	uint32_t value = 0;
	for (unsigned i = 0; i < max_bytes; i++) {
		uint8_t byte = *r->at++;
		value |= (uint32_t)(byte & 0x7f) << 7 * i;
		if (!(byte & 0x80))
			return value;
	}
	r->overlong = true;
	return value;
}

static void read_count(struct packet_reader *r, unsigned max_bytes)
{
	r->packet->count = read_number(r, max_bytes);
	r->packet->has_count = true;
}

PD_INLINE uint64_t read_fixed(struct packet_reader *r, size_t size)
{
	r->at += size;
	return pd_load(r->at - size, size, false);
}

/* Addresses. Instruction set 0 is A64 or A32, and 1 is T32, which has one more low bit. */

PD_INLINE void push_address(struct packet_reader *r, uint64_t pc)
{
	uint64_t *addresses = r->parser->addresses;
	addresses[2] = addresses[1];
	addresses[1] = addresses[0];
	addresses[0] = pc;
	r->packet->has_address = true;
}

PD_INLINE void read_short_address(struct packet_reader *r, bool thumb)
{
	unsigned width = thumb ? 8 : 9;
	uint8_t first = *r->at++;
	uint64_t low = (uint64_t)(first & 0x7f) << (width - 7);
	if (first & 0x80) {
		low |= (uint64_t)*r->at++ << width;
		width += 8;
	}
	push_address(r, r->parser->addresses[0] >> width << width | low | thumb);
}

PD_INLINE uint64_t read_long_bits(struct packet_reader *r, bool thumb, size_t size)
{
	uint64_t bits = read_fixed(r, size);
	if (thumb)
		return (bits & ~UINT64_C(0xff)) | (bits & 0x7f) << 1 | 1;
	return (bits & ~UINT64_C(0xffff)) | (bits & 0x7f00) << 1 | (bits & 0x7f) << 2;
}

PD_INLINE void push_32_bits(struct packet_reader *r, uint64_t bits)
{
	const struct pd_etm_parser *parser = r->parser;
	push_address(r, (parser->context.is_64_bit ? parser->addresses[0] >> 32 << 32 : 0) | bits);
}

static void read_context(struct packet_reader *r)
{
	struct pd_etm_context *context = &r->parser->context;
	uint8_t info = *r->at++;
	context->level = info & 3;
	context->is_64_bit = info & 0x10;
	context->non_secure = info & 0x20;
	context->known = true;
	if (info & 0x40 && r->unit->vmid_size) {
		context->vmid = (uint32_t)read_fixed(r, r->unit->vmid_size);
		context->has_vmid = true;
	}
	if (info & 0x80 && r->unit->context_id_size) {
		context->context_id = (uint32_t)read_fixed(r, 4);
		context->has_context_id = true;
	}
	r->packet->has_context = true;
}

/** The low four bits of a target address's or a Q packet's header give the form. */
PD_INLINE bool read_address(struct packet_reader *r, unsigned form)
{
	switch (form) {
	case 0x0 ... 0x2:
		push_address(r, r->parser->addresses[form]);
		return true;
	case 0x5 ... 0x6:
		read_short_address(r, form == 0x6);
		return true;
	case 0xa ... 0xb:
		push_32_bits(r, read_long_bits(r, form == 0xb, 4));
		return true;
	case 0xd ... 0xe:
		push_address(r, read_long_bits(r, form == 0xe, 8));
		return true;
	default:
		return false;
	}
}

static enum pd_etm_packet_type read_address_and_context(struct packet_reader *r, uint8_t header)
{
	bool thumb = header == 0x83 || header == 0x86;
	uint64_t bits = header < 0x85 ? read_long_bits(r, thumb, 4) : read_long_bits(r, thumb, 8);
	read_context(r);
	if (header < 0x85)
		push_32_bits(r, bits);
	else
		push_address(r, bits);
	return PD_PACKET_ADDRESS;
}

static enum pd_etm_packet_type read_source_address(struct packet_reader *r, uint8_t header)
{
	static const uint8_t forms[] = { 0x0, 0x1, 0x2, 0x3, 0x5, 0x6, 0xa, 0xb, 0xd, 0xe };
	bool ok = r->unit->protocol == PD_ETM_ETE && read_address(r, forms[header & 0xf]);
	r->packet->atoms = (struct pd_etm_atoms){ 1, 1 }; /* It names a branch that was taken. */
	return ok ? PD_PACKET_SOURCE_ADDRESS : PD_PACKET_BAD;
}

static enum pd_etm_packet_type read_q(struct packet_reader *r, unsigned form)
{
	if (!r->unit->has_q || form == 0xd || form == 0xe)
		return PD_PACKET_BAD;
	if (form == 0xf)
		return PD_PACKET_Q;
	if (form != 0xc && !read_address(r, form))
		return PD_PACKET_BAD;
	read_count(r, 5);
	return PD_PACKET_Q;
}

static size_t count_zeros(const uint8_t *at)
{
	size_t count = 0;
	while (count <= ASYNC_ZEROS && at[count] == 0)
		count++;
	return count;
}

static bool is_async(const uint8_t *at)
{
	return count_zeros(at) == ASYNC_ZEROS && at[ASYNC_ZEROS] == ASYNC_END;
}

static enum pd_etm_packet_type read_extension(struct packet_reader *r)
{
	if (is_async(r->at - 1)) {
		r->at += ASYNC_ZEROS;
		return PD_PACKET_ASYNC;
	}
	if (*r->at != 0x03 && *r->at != 0x05)
		return PD_PACKET_BAD;
	return *r->at++ == 0x03 ? PD_PACKET_DISCARD : PD_PACKET_OVERFLOW;
}

static enum pd_etm_packet_type read_trace_info(struct packet_reader *r)
{
	struct pd_etm_parser *parser = r->parser;
	uint32_t present = read_number(r, 1);
	uint32_t fields[4] = { 0 }; /* Flags, a key, the speculation depth, the cycle threshold. */
	for (size_t i = 0; i < PD_COUNT(fields); i++) {
		if (present & PD_BIT(i))
			fields[i] = read_number(r, 5);
	}
	if (present >> PD_COUNT(fields) || fields[2] > r->unit->max_speculation)
		return PD_PACKET_BAD;
	memset(parser->addresses, 0, sizeof(parser->addresses));
	parser->timestamp = 0;
	parser->cycle_threshold = fields[3];
	parser->informed = true;
	r->packet->count = fields[2];
	return PD_PACKET_TRACE_INFO;
}

/** It has only the low bits that changed. */
static enum pd_etm_packet_type read_timestamp(struct packet_reader *r, bool with_cycles)
{
	uint64_t *time = &r->parser->timestamp;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = *r->at++;
		uint64_t mask = shift == 56 ? 0xff : 0x7f;
		*time = (*time & ~(mask << shift)) | (byte & mask) << shift;
		if (!(byte & ~mask))
			break;
	}
	if (with_cycles)
		read_count(r, 3);
	return PD_PACKET_TIMESTAMP;
}

static enum pd_etm_packet_type read_exception(struct packet_reader *r)
{
	struct pd_etm_parser *parser = r->parser;
	uint8_t info = *r->at++;
	parser->exception = info >> 1 & 0x1f;
	parser->exception_at_target = (info & 0x41) == 0x40;
	/* ETE ends these two with a byte for an unknown address, which the history takes as 0. */
	if (r->unit->protocol == PD_ETM_ETE &&
	    (parser->exception == 0 || parser->exception == 0x18)) {
		r->at++;
		push_address(r, 0);
		r->packet->has_address = false;
		return parser->exception ? PD_PACKET_TRANSACTION_FAILURE : PD_PACKET_RESET;
	}
	/* The high bits of the number are only for the M profile, which Linux does not trace. */
	r->at += info >> 7;
	return PD_PACKET_EXCEPTION;
}

static enum pd_etm_packet_type read_cycle_count(struct packet_reader *r, uint8_t header)
{
	struct pd_etm_packet *packet = r->packet;
	packet->has_count = header != 0x0f;
	if (header >= 0x10) {
		packet->count = header & 3;
		packet->commits = (header >> 2 & 3) + 1;
	} else if (header < 0x0e) {
		uint8_t byte = *r->at++;
		packet->count = byte & 0xf;
		packet->commits = (byte >> 4) + (header & 1 ? r->unit->max_speculation - 15 : 1);
	} else {
		if (r->unit->counts_commit)
			packet->commits = read_number(r, 5);
		if (packet->has_count)
			read_count(r, 3);
	}
	packet->count += r->parser->cycle_threshold;
	packet->commits *= r->unit->counts_commit;
	return PD_PACKET_CYCLE_COUNT;
}

static enum pd_etm_packet_type read_resolution(struct packet_reader *r, uint8_t header)
{
	static const struct pd_etm_atoms atoms[] = { { 0, 0 }, { 1, 1 }, { 3, 2 }, { 0, 1 } };
	struct pd_etm_packet *packet = r->packet;
	if (header < 0x30) {
		read_count(r, 5);
	} else {
		packet->atoms = atoms[header & (header < 0x38 ? 3 : 1)];
		packet->count = header < 0x38 ? header >= 0x34 : (header >> 1 & 3) + 2;
		packet->has_count = packet->count;
	}
	if (!r->unit->max_speculation || packet->count > r->unit->max_speculation + PD_MAX_ATOMS)
		return PD_PACKET_BAD;
	packet->mispredicts = header > 0x2e;
	if (header == 0x2d) {
		packet->commits = packet->count;
		return PD_PACKET_COMMIT;
	}
	return packet->has_count ? PD_PACKET_CANCEL : PD_PACKET_MISPREDICT;
}

static enum pd_etm_packet_type only_if(bool allowed, enum pd_etm_packet_type type)
{
	return allowed ? type : PD_PACKET_BAD;
}

static enum pd_etm_packet_type read_packet(struct packet_reader *r)
{
	bool ete = r->unit->protocol == PD_ETM_ETE;
	uint8_t header = *r->at++;
	switch (header) {
	case 0x00:
		return read_extension(r);
	case TRACE_INFO:
		return read_trace_info(r);
	case 0x02 ... 0x03:
		return read_timestamp(r, header & 1);
	case 0x04:
		return PD_PACKET_TRACE_ON;
	case 0x06:
		return read_exception(r);
	case 0x07:
		return only_if(!ete, PD_PACKET_EXCEPTION_RETURN);
	case 0x09:
		if (r->unit->version < 0x53)
			return PD_PACKET_BAD;
		r->at += 9; /* The exception level, and TRCIT's operand. */
		return PD_PACKET_INSTRUMENTATION;
	case 0x0a:
		return only_if(ete, PD_PACKET_TRANSACTION_START);
	case 0x0b:
		return only_if(ete, PD_PACKET_TRANSACTION_COMMIT);
	case 0x0c ... 0x1f:
		return read_cycle_count(r, header);
	case 0x2d ... 0x3f:
		return read_resolution(r, header);
	case IGNORE:
		return only_if(r->unit->version >= 0x43, PD_PACKET_IGNORE);
	case 0x71 ... 0x7f:
		r->packet->count = header & 0xf;
		return PD_PACKET_EVENT;
	case 0x80:
		return PD_PACKET_CONTEXT;
	case 0x81:
		read_context(r);
		return PD_PACKET_CONTEXT;
	case 0x82 ... 0x83:
	case 0x85 ... 0x86:
		return read_address_and_context(r, header);
	case 0x88:
		return only_if(r->unit->version >= 0x46, PD_PACKET_TIMESTAMP_MARKER);
	case 0x90 ... 0x9f:
		return only_if(read_address(r, header & 0xf), PD_PACKET_ADDRESS);
	case 0xa0 ... 0xaf:
		return read_q(r, header & 0xf);
	case 0xb0 ... 0xb9:
		return read_source_address(r, header);
	case PD_FIRST_ATOM_HEADER ... 0xff:
		r->packet->atoms = pd_etm_atom_headers[header - PD_FIRST_ATOM_HEADER];
		return PD_PACKET_ATOMS;
	default:
		return PD_PACKET_BAD;
	}
}

/** Recorders pad with zeros, and the TRBE driver with IGNORE packets. */
static bool is_padding(const struct packet_reader *r, const uint8_t *start)
{
	for (const uint8_t *at = start; at < r->at; at++) {
		if (*at != 0 && (*at != IGNORE || r->unit->protocol != PD_ETM_ETE))
			return false;
	}
	return true;
}

static enum pd_etm_packet_type seek_sync(struct packet_reader *r, const uint8_t *end)
{
	const uint8_t *start = r->at;
	if (is_async(start)) {
		r->at += ASYNC_ZEROS + 1;
		r->parser->state = PD_PARSER_SYNCED;
		return PD_PACKET_ASYNC;
	}
	do {
		r->at++;
	} while (r->at < end && r->at - start < UNSYNCED_LINE && !is_async(r->at));
	if (r->parser->state == PD_PARSER_FRESH && !is_padding(r, start)) {
		r->parser->state = PD_PARSER_LOST;
		r->packet->gap = PD_GAP_UNSYNCHRONISED;
	}
	return PD_PACKET_UNSYNCED;
}

static void lose_context(struct pd_etm_parser *parser)
{
	parser->informed = false;
	parser->context = (struct pd_etm_context){ 0 };
}

static enum pd_etm_packet_type reject(struct packet_reader *r, const struct pd_etm_input *input)
{
	struct pd_etm_parser *parser = r->parser;
	const uint8_t *start = input->next;
	size_t zeros = count_zeros(start);
	*r->packet = (struct pd_etm_packet){ .gap = PD_GAP_BAD_PACKET };
	lose_context(parser);
	r->at = start + 1;
	parser->state = PD_PARSER_LOST;
	/* With no AUX record to give the size, the trace ends in its payload's padding. */
	if (input->last && pd_all_zero((struct pd_bytes){ start, (size_t)(input->end - start) })) {
		r->packet->gap = PD_GAP_NONE;
		return PD_PACKET_UNSYNCED;
	}
	/* Garbage that passed for a packet may have swallowed the start of an ASYNC. */
	if (zeros >= 2 && start[zeros] == ASYNC_END && start[zeros + 1] == TRACE_INFO) {
		r->at = start + zeros + 1;
		parser->state = PD_PARSER_SYNCED;
	}
	return PD_PACKET_BAD;
}

/** What a packet means where it stands. */
PD_INLINE enum pd_etm_packet_type place(struct packet_reader *r, enum pd_etm_packet_type type)
{
	struct pd_etm_parser *parser = r->parser;
	if (r->overlong)
		return PD_PACKET_BAD;
	if (parser->state == PD_PARSER_IN_EXCEPTION) {
		parser->state = PD_PARSER_SYNCED;
		return only_if(type == PD_PACKET_ADDRESS, PD_PACKET_EXCEPTION_ADDRESS);
	}
	if (type == PD_PACKET_EXCEPTION)
		parser->state = PD_PARSER_IN_EXCEPTION;
	if (type == PD_PACKET_OVERFLOW || type == PD_PACKET_DISCARD) {
		r->packet->gap = PD_GAP_OVERFLOW;
		lose_context(parser);
	}
	return type;
}

void pd_etm_parse(struct pd_etm_parser *parser, struct pd_etm_input *input,
		  struct pd_etm_packet *packet)
{
	const uint8_t *start = input->next;
	struct packet_reader r = { start, parser, input->run->unit, packet };
	*packet = (struct pd_etm_packet){ 0 };
	enum pd_etm_packet_type type = parser->state < PD_PARSER_SYNCED
					       ? seek_sync(&r, input->end)
					       : place(&r, read_packet(&r));
	if (r.at > input->end) {
		*packet = (struct pd_etm_packet){ .gap = PD_GAP_TRUNCATED };
		type = PD_PACKET_INCOMPLETE;
		r.at = input->end;
	} else if (type == PD_PACKET_BAD) {
		type = reject(&r, input);
	}
	packet->type = type;
	packet->offset = pd_etm_input_offset(input);
	packet->bytes = (struct pd_bytes){ start, (size_t)(r.at - start) };
	input->next = r.at;
}

bool pd_etm_parse_address(struct pd_etm_parser *parser, struct pd_etm_input *input)
{
	struct pd_etm_packet packet;
	struct packet_reader r = { input->next + 1, parser, .packet = &packet };
	if (input->end - input->next < PD_ETM_MAX_PACKET || *input->next >> 4 != 0x9 ||
	    !read_address(&r, *input->next & 0xf))
		return false;
	input->next = r.at;
	return true;
}

struct pd_etm_packet pd_etm_end_packet(const struct pd_etm_input *input)
{
	return (struct pd_etm_packet){ .type = PD_PACKET_END,
				       .gap = input->run->stretch.ending,
				       .offset = pd_etm_input_offset(input) };
}
