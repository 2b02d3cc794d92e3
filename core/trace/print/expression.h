/* The arguments of a `print fmt`: C expressions over a tracepoint's fields. */
#pragma once

#include "trace/field.h"

/** The kernel's source is not at hand, so a variable or a function of its own is unknown. */
enum pd_value_kind {
	PD_VALUE_UNKNOWN,
	PD_VALUE_NUMBER,
	PD_VALUE_ARRAY, /* The data of `field`. */
	PD_VALUE_TEXT,
};

enum pd_operation {
	/* Numbers: */
	PD_OP_CONSTANT,
	PD_OP_FIELD,
	PD_OP_LENGTH,  /* Of an array, in bytes. */
	PD_OP_ELEMENT, /* An array, and an index. */
	PD_OP_CAST,
	PD_OP_CHOOSE, /* a ? b : c, which may also be text. */
	PD_OP_EITHER,
	PD_OP_BOTH,
	PD_OP_OR,
	PD_OP_XOR,
	PD_OP_AND,
	PD_OP_EQUAL,
	PD_OP_UNEQUAL,
	PD_OP_LESS,
	PD_OP_GREATER,
	PD_OP_AT_MOST,
	PD_OP_AT_LEAST,
	PD_OP_SHIFT_LEFT,
	PD_OP_SHIFT_RIGHT,
	PD_OP_ADD,
	PD_OP_SUBTRACT,
	PD_OP_MULTIPLY,
	PD_OP_DIVIDE,
	PD_OP_REMAINDER,
	/* Text: */
	PD_OP_STRING,
	PD_OP_FLAGS, /* A number; `text` goes between its `names`. */
	PD_OP_SYMBOLIC,
	PD_OP_HEX,  /* An array, and a length; `text` goes between the bytes. */
	PD_OP_LIST, /* An array, a count, and an element's size. */
	PD_OP_BITMASK,
	PD_OP_RECORD, /* REC, which has no value but its fields. */
};

struct pd_value_name {
	uint64_t value;
	struct pd_bytes text;
};

/** All of its text is escaped already, and PD_OUT_SLACK more bytes may be read. */
struct pd_expression {
	enum pd_value_kind kind;
	enum pd_operation operation;
	struct pd_integer_type type;	     /* Of a number, or of an array's elements. */
	struct pd_integer_type operand_type; /* What an operator converts its operands to. */
	bool is_pointer;
	uint16_t depth;
	uint64_t constant;
	const struct pd_trace_field *field;
	const struct pd_expression *operands[3];
	struct pd_bytes text;
	const struct pd_value_name *names;
	size_t name_count;
};

struct pd_evaluation {
	struct pd_bytes payload; /* It holds all fields of fixed size. */
	bool big_endian;
	bool failed; /* By a division by zero, or by a read outside an array. */
};

/** As C converts. Every number is kept so: extended to 64 bits by its own type. */
PD_INLINE uint64_t pd_convert(uint64_t value, struct pd_integer_type type)
{
	unsigned spare = 64 - 8 * type.size;
	return type.is_signed ? (uint64_t)((int64_t)(value << spare) >> spare)
			      : value << spare >> spare;
}

uint64_t pd_evaluate_operation(struct pd_evaluation *evaluation, const struct pd_expression *e);

/** The value of a PD_VALUE_NUMBER. */
PD_INLINE uint64_t pd_evaluate(struct pd_evaluation *evaluation, const struct pd_expression *e)
{
	if (e->operation == PD_OP_CONSTANT)
		return e->constant;
	if (e->operation == PD_OP_FIELD)
		return pd_field_number(e->field, evaluation->payload, evaluation->big_endian);
	return pd_evaluate_operation(evaluation, e);
}

/** The bytes of a PD_VALUE_ARRAY. */
PD_INLINE struct pd_bytes pd_evaluate_array(struct pd_evaluation *evaluation,
					    const struct pd_expression *e)
{
	struct pd_bytes data = { evaluation->payload.data + e->field->offset, e->field->size };
	if (e->field->array <= PD_TRACE_FIXED ||
	    pd_locate_field(e->field, evaluation->payload, evaluation->big_endian, &data))
		return data;
	evaluation->failed = true;
	return (struct pd_bytes){ evaluation->payload.data };
}
