#include "format/features/protobuf.h"

/*
 * No sound message comes near this many bytes of memory for each of its own. One that repeats a
 * single field over and over would: protobuf-c copies all the earlier ones each time.
 */
enum {
	MEMORY_PER_BYTE = 256
};

struct allocating {
	struct pd_arena *arena;
	uint64_t budget;
	struct pd_error *err;
};

static void *allocate(void *context, size_t size)
{
	struct allocating *from = context;
	if (size > from->budget)
		return NULL;
	from->budget -= size;
	return pd_arena_allocate(from->arena, size, from->err);
}

static void leave_to_arena(void *context, void *memory)
{
}

void *pd_read_message(struct pd_cursor *cur, const ProtobufCMessageDescriptor *type,
		      struct pd_arena *arena, const char *what)
{
	struct allocating from = { arena, MEMORY_PER_BYTE * ((uint64_t)cur->left + 16), cur->err };
	ProtobufCAllocator allocator = { allocate, leave_to_arena, &from };
	uint64_t offset = cur->offset;
	struct pd_bytes bytes = pd_read_rest(cur);
	if (!pd_cursor_ok(cur))
		return NULL;
	void *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
	if (!message)
		pd_fail(cur->err, PD_MALFORMED, offset, "%s is not a valid protobuf message", what);
	return message;
}

uint64_t pd_read_varint(struct pd_cursor *cur)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = pd_read_u8(cur, "a protobuf field");
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	pd_fail(cur->err, PD_MALFORMED, cur->offset, "a varint has no end");
	return 0;
}

uint64_t pd_message_field_size(struct pd_cursor head)
{
	uint64_t start = head.offset;
	uint64_t wire_type = pd_read_varint(&head) & 7;
	uint64_t payload = 0;
	if (wire_type == PROTOBUF_C_WIRE_TYPE_64BIT)
		payload = 8;
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_32BIT)
		payload = 4;
	else if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
		payload = pd_read_varint(&head);
	else
		pd_read_varint(&head);
	return head.offset - start + PD_MIN(payload, (uint64_t)INT64_MAX);
}

const ProtobufCMessageUnknownField *pd_find_unknown_field(const ProtobufCMessage *message)
{
	const ProtobufCMessageUnknownField *found =
		message->n_unknown_fields ? message->unknown_fields : NULL;
	for (unsigned i = 0; i < message->descriptor->n_fields && !found; i++) {
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
		if (field->type != PROTOBUF_C_TYPE_MESSAGE)
			continue;
		const void *member = (const char *)message + field->offset;
		const ProtobufCMessage *const *inner = member;
		size_t count = *inner != NULL;
		if (field->label == PROTOBUF_C_LABEL_REPEATED) {
			inner = *(const ProtobufCMessage *const *const *)member;
			memcpy(&count, (const char *)message + field->quantifier_offset,
			       sizeof(count));
		}
		for (size_t j = 0; j < count && !found; j++)
			found = pd_find_unknown_field(inner[j]);
	}
	return found;
}
