/* Reading the messages of simpleperf.proto through a cursor. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "format/features/simpleperf.pb-c.h"

/**
 * Reads all that is left as one message, which lives in the arena and keeps its unknown fields.
 * Returns NULL on failure.
 */
void *pd_read_message(struct pd_cursor *cur, const ProtobufCMessageDescriptor *type,
		      struct pd_arena *arena, const char *what);

uint64_t pd_read_varint(struct pd_cursor *cur);

/** The size of the field at the cursor, with its tag. Any run of whole fields is a message too. */
uint64_t pd_message_field_size(struct pd_cursor head);

/** A field that our .proto lacks, in the message or one inside it; NULL if there is none. */
const ProtobufCMessageUnknownField *pd_find_unknown_field(const ProtobufCMessage *message);

static inline struct pd_bytes pd_message_bytes(ProtobufCBinaryData field)
{
	return field.data ? (struct pd_bytes){ field.data, field.len } : pd_bytes_of("");
}
