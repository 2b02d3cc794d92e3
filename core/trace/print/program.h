/*
 * A tracepoint's `print fmt`, compiled. libtraceevent could print too, but it crashes on a bad
 * format, writes to the standard streams and needs a lock.
 */
#pragma once

#include "trace/print/expression.h"

struct pd_trace_format;

enum pd_print_conversion {
	PD_PRINT_NOTHING,
	PD_PRINT_UNKNOWN,
	PD_PRINT_SIGNED,
	PD_PRINT_UNSIGNED,
	PD_PRINT_HEX,
	PD_PRINT_UPPER_HEX,
	PD_PRINT_OCTAL,
	PD_PRINT_CHARACTER,
	PD_PRINT_TEXT,
	PD_PRINT_POINTER,
	PD_PRINT_SYMBOL,
	PD_PRINT_POINTEE, /* %pI4 and the like. */
};

/** Some literal text, and the conversion that follows it. */
struct pd_print_step {
	struct pd_bytes text;
	enum pd_print_conversion conversion;
	struct pd_integer_type type;
	bool is_plain; /* It has no flag, width or precision. */
	bool left, zeros, alternate;
	char sign;			   /* Before a number that is not negative; or 0. */
	char extension[6];		   /* What follows %p. */
	const struct pd_expression *width; /* These two may be NULL. */
	const struct pd_expression *precision;
	const struct pd_expression *value;
};

/** With no steps, the format cannot be run. */
struct pd_print_program {
	const struct pd_print_step *steps;
	size_t step_count;
};

/** What the formats of a capture share while they are compiled. */
struct pd_print_context {
	uint32_t long_size;
	size_t text_size; /* So far. */
	struct pd_arena *arena;
};

/** `source` is what follows "print fmt:". The format's fields must not move any more. */
bool pd_compile_print(struct pd_print_context *context, struct pd_trace_format *format,
		      struct pd_bytes source, struct pd_error *err);
