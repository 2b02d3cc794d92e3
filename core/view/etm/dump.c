/* dump/packets and dump/elements. */
#include "view/etm/files.h"

static void put_pc(struct pd_sink *sink, const char *key, uint64_t pc)
{
	pd_put_hex(sink, key, pd_etm_address(pc));
	if (pc & 1)
		pd_put_word(sink, "isa", "t32");
}

static void put_context(struct pd_sink *sink, const struct pd_etm_context *context)
{
	pd_put_uint(sink, "el", context->level);
	pd_put_uint(sink, "bits", context->is_64_bit ? 64 : 32);
	pd_put_uint(sink, "secure", !context->non_secure);
	if (context->has_context_id)
		pd_put_uint(sink, "context_id", context->context_id);
	if (context->has_vmid)
		pd_put_uint(sink, "vmid", context->vmid);
}

static const struct {
	const char *name;
	const char *count; /* What its count is of. */
} packet_kinds[] = {
	[PD_PACKET_UNSYNCED] = { "unsynced" },
	[PD_PACKET_BAD] = { "bad" },
	[PD_PACKET_INCOMPLETE] = { "incomplete" },
	[PD_PACKET_ASYNC] = { "async" },
	[PD_PACKET_TRACE_INFO] = { "trace-info" },
	[PD_PACKET_TRACE_ON] = { "trace-on" },
	[PD_PACKET_DISCARD] = { "discard" },
	[PD_PACKET_OVERFLOW] = { "overflow" },
	[PD_PACKET_ATOMS] = { "atoms" },
	[PD_PACKET_ADDRESS] = { "address" },
	[PD_PACKET_SOURCE_ADDRESS] = { "source-address" },
	[PD_PACKET_CONTEXT] = { "context" },
	[PD_PACKET_EXCEPTION] = { "exception" },
	[PD_PACKET_EXCEPTION_ADDRESS] = { "exception-address" },
	[PD_PACKET_EXCEPTION_RETURN] = { "exception-return" },
	[PD_PACKET_RESET] = { "reset" },
	[PD_PACKET_TRANSACTION_START] = { "transaction-start" },
	[PD_PACKET_TRANSACTION_COMMIT] = { "transaction-commit" },
	[PD_PACKET_TRANSACTION_FAILURE] = { "transaction-failure" },
	[PD_PACKET_TIMESTAMP] = { "timestamp", "cycles" },
	[PD_PACKET_TIMESTAMP_MARKER] = { "timestamp-marker" },
	[PD_PACKET_CYCLE_COUNT] = { "cycle-count", "cycles" },
	[PD_PACKET_COMMIT] = { "commit", "elements" },
	[PD_PACKET_CANCEL] = { "cancel", "elements" },
	[PD_PACKET_MISPREDICT] = { "mispredict" },
	[PD_PACKET_Q] = { "q", "instructions" },
	[PD_PACKET_EVENT] = { "event" },
	[PD_PACKET_INSTRUMENTATION] = { "instrumentation" },
	[PD_PACKET_IGNORE] = { "ignore" },
};

static void write_packet(void *context, const struct pd_etm_packet *packet)
{
	struct pd_etm_writer *writer = context;
	struct pd_sink *sink = &writer->sink;
	const struct pd_etm_parser *parser = &writer->decoder->parser;
	if (packet->type == PD_PACKET_END)
		return;
	pd_put_hex(sink, "offset", packet->offset);
	pd_put_word(sink, "packet", packet_kinds[packet->type].name);
	pd_put_bytes(sink, "bytes", packet->bytes);
	if (packet->has_address)
		put_pc(sink, "addr", parser->addresses[0]);
	if (packet->has_context)
		put_context(sink, &parser->context);
	if (packet->type == PD_PACKET_EXCEPTION)
		pd_put_etm_exception(sink, parser->exception);
	if (packet->type == PD_PACKET_TIMESTAMP)
		pd_put_uint(sink, "timestamp", parser->timestamp);
	if (packet->type == PD_PACKET_EVENT)
		pd_put_hex(sink, "events", packet->count);
	if (packet->has_count)
		pd_put_uint(sink, packet_kinds[packet->type].count, packet->count);
	if (packet->atoms.count) {
		pd_key(sink, "atoms");
		pd_out_etm_atoms(sink->out, packet->atoms);
		sink->follows = true;
	}
	pd_end_line(sink);
}

bool pd_render_etm_packets(struct pd_chunk *chunk)
{
	return pd_write_etm_chunk(
		chunk, (struct pd_etm_visitor){ PD_ETM_PACKETS, .packet = write_packet });
}

static const char *const element_names[] = {
	[PD_ELEMENT_GAP] = "gap",
	[PD_ELEMENT_TRACE_ON] = "trace-on",
	[PD_ELEMENT_CONTEXT] = "context",
	[PD_ELEMENT_ADDRESS] = "address",
	[PD_ELEMENT_RANGE] = "range",
	[PD_ELEMENT_RANGE_WITHOUT_PATH] = "range-without-path",
	[PD_ELEMENT_NO_CODE] = "no-code",
	[PD_ELEMENT_EXCEPTION] = "exception",
	[PD_ELEMENT_EXCEPTION_RETURN] = "exception-return",
	[PD_ELEMENT_TIMESTAMP] = "timestamp",
	[PD_ELEMENT_CYCLE_COUNT] = "cycle-count",
	[PD_ELEMENT_EVENT] = "event",
	[PD_ELEMENT_END] = "end",
};

static void put_range(struct pd_sink *sink, const struct pd_etm_element *element)
{
	static const char *const kinds[] = { "other", "wait", "barrier", "jump", "call", "return" };
	uint64_t start = pd_etm_address(element->pc);
	pd_put_hex(sink, "start", start);
	pd_put_hex(sink, "end", start + element->size - element->last_size);
	pd_put_uint(sink, "instructions", element->value);
	pd_put_uint(sink, "taken", element->taken);
	pd_put_label(sink, "last", element->last_kind, PD_LABELS(kinds));
	pd_put_uint(sink, "indirect", element->indirect);
	pd_put_word(sink, "isa",
		    element->context->is_64_bit ? "a64"
		    : element->pc & 1		? "t32"
						: "a32");
}

static void write_element(void *context, const struct pd_etm_element *element)
{
	struct pd_etm_writer *writer = context;
	struct pd_sink *sink = &writer->sink;
	pd_put_hex(sink, "offset", element->offset);
	pd_put_word(sink, "element", element_names[element->type]);
	switch (element->type) {
	case PD_ELEMENT_GAP:
		pd_put_etm_gap(sink, (enum pd_etm_gap)element->value);
		break;
	case PD_ELEMENT_CONTEXT:
		put_context(sink, element->context);
		break;
	case PD_ELEMENT_RANGE:
		put_range(sink, element);
		break;
	case PD_ELEMENT_RANGE_WITHOUT_PATH:
		put_pc(sink, "start", element->pc);
		pd_put_uint(sink, "instructions", element->value);
		break;
	case PD_ELEMENT_ADDRESS:
	case PD_ELEMENT_NO_CODE:
		put_pc(sink, "addr", element->pc);
		break;
	case PD_ELEMENT_EXCEPTION:
		pd_put_etm_exception(sink, (unsigned)element->value);
		put_pc(sink, "addr", element->pc);
		break;
	case PD_ELEMENT_TIMESTAMP:
		pd_put_uint(sink, "timestamp", element->value);
		break;
	case PD_ELEMENT_CYCLE_COUNT:
		pd_put_uint(sink, "cycles", element->value);
		break;
	case PD_ELEMENT_EVENT:
		pd_put_hex(sink, "events", element->value);
		break;
	default:
		break;
	}
	pd_end_line(sink);
}

bool pd_render_etm_elements(struct pd_chunk *chunk)
{
	return pd_write_etm_chunk(
		chunk, (struct pd_etm_visitor){ PD_ETM_ELEMENTS, .element = write_element });
}
