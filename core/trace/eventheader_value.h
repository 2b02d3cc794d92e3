/* An EventHeader value: its encoding says where it ends, and its format how it reads. */
#pragma once

#include "base/sink.h"
#include "trace/eventheader_metadata.h"

/** The bytes of a value that is no struct, without its length or terminator. */
struct pd_bytes pd_eh_read_value(struct pd_cursor *cur, enum pd_eh_encoding encoding);

void pd_eh_describe_value(const struct pd_eh_field *field, struct pd_bytes value, bool big_endian,
			  struct pd_sink *sink);

void pd_value_uuid(struct pd_sink *sink, const uint8_t bytes[16]);
