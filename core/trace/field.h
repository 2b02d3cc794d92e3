/* One field of a tracepoint, from its line in the format. */
#pragma once

#include <regex.h>

#include "base/arena.h"

enum pd_trace_kind {
	PD_TRACE_SIGNED,
	PD_TRACE_UNSIGNED,
	PD_TRACE_HEX,
	PD_TRACE_STRING,
	PD_TRACE_BYTES,
};

enum pd_trace_array {
	PD_TRACE_SCALAR,
	PD_TRACE_FIXED,
	PD_TRACE_DATA_LOC, /* The field says where its data is, from the payload's start. */
	PD_TRACE_REL_LOC,  /* The same, from the field's own end. */
	PD_TRACE_TAIL,	   /* Of size 0: the rest of the payload. */
};

enum pd_trace_key {
	PD_KEY_LOGFMT,
	PD_KEY_JSON,
	PD_KEY_BARE,
	PD_KEY_STYLES
};

struct pd_trace_field {
	uint32_t offset;
	uint32_t size;
	uint32_t element_size;
	enum pd_trace_kind kind;
	enum pd_trace_array array;
	bool common;
	const char *name; /* Letters, digits and underscores; then #N if it repeats another. */
	struct pd_bytes declaration;
	/* A separator, and all else up to the value. PD_OUT_SLACK more bytes may be read. */
	struct pd_bytes keys[PD_KEY_STYLES];
};

static inline bool pd_is_number_field(const struct pd_trace_field *field)
{
	return field->array == PD_TRACE_SCALAR && field->kind <= PD_TRACE_HEX;
}

/** The value of a number that the payload is known to hold, extended by its own sign. */
PD_INLINE uint64_t pd_field_number(const struct pd_trace_field *field, struct pd_bytes payload,
				   bool big_endian)
{
	/* One load for any size: the 8 bytes that end with it. A record's header precedes them. */
	unsigned spare = 64 - 8 * field->size;
	uint64_t word = pd_load(payload.data + field->offset + field->size - 8, 8, big_endian);
	uint64_t at_top = big_endian ? word << spare : word;
	return field->kind == PD_TRACE_SIGNED ? (uint64_t)((int64_t)at_top >> spare)
					      : at_top >> spare;
}

/** Finds a field's data. False if it lies outside the payload. */
bool pd_locate_field(const struct pd_trace_field *field, struct pd_bytes payload, bool big_endian,
		     struct pd_bytes *value);

struct pd_integer_type {
	uint8_t size;
	bool is_signed;
};

/** The type that some words of C name. Its size is 0 if it is unknown. */
struct pd_integer_type pd_integer_type_of(const char *words, uint32_t long_size);

struct pd_field_parser {
	regex_t safe_line;
	uint32_t long_size;
	struct pd_arena *arena; /* For the fields' text. */
};

bool pd_field_parser_init(struct pd_field_parser *parser, uint32_t long_size,
			  struct pd_arena *arena, struct pd_error *err);
void pd_field_parser_deinit(struct pd_field_parser *parser);

/** Sets all but `common` and `keys`. False with no error if the line is not understood. */
bool pd_parse_field(struct pd_field_parser *parser, struct pd_bytes line,
		    struct pd_trace_field *field, struct pd_error *err);
