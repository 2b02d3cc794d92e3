/* A `print fmt` being compiled. Expressions are built by value, so that constants cost no memory.
 */
#pragma once

#include "trace/formats.h"
#include "trace/print/expression.h"
#include "trace/print/tokens.h"

enum {
	PD_MAX_EXPRESSION_DEPTH = 200
};

struct pd_compiler {
	const struct pd_trace_format *format;
	struct pd_integer_type long_type;
	struct pd_tokens tokens;
	size_t depth;
	size_t parts_left;     /* Operands and names: they bound the work for a sample. */
	uint64_t fields_named; /* Bit (index % 64) of each. */
	bool refused;	       /* It is no C that we know, or it is past a limit. */
	struct pd_arena *arena;
	struct pd_error *err;
};

#define PD_UNKNOWN_VALUE ((struct pd_expression){ PD_VALUE_UNKNOWN })
#define PD_C_INT ((struct pd_integer_type){ 4, true })

/* parser.c */

struct pd_expression pd_parse_expression(struct pd_compiler *c);

/** Appends what adjacent string literals say. */
void pd_parse_strings(struct pd_compiler *c, pd_buffer *text);

/** Passes the next token if it is this one. */
bool pd_accept(struct pd_compiler *c, const char *token);

/* compiler.c */

/** Gives up on the format. The tokens end, so that every loop over them does. */
struct pd_expression pd_refuse(struct pd_compiler *c);

bool pd_spend_parts(struct pd_compiler *c, size_t count);

/** An escaped copy. Quotes and backslashes are the format's own, and stay. */
struct pd_bytes pd_keep_text(struct pd_compiler *c, struct pd_bytes text);

/** A copy that lasts; NULL if the format is refused. */
const struct pd_expression *pd_keep_expression(struct pd_compiler *c, struct pd_expression e);

struct pd_expression pd_make_constant(uint64_t value, struct pd_integer_type type);

/**
 * Gives `e` its operands, or folds it if they are constants. `kinds` has a letter for each: n for a
 * number, a for an array, and * for anything known. With any other operand, it is unknown.
 */
struct pd_expression pd_make_operation(struct pd_compiler *c, struct pd_expression e,
				       const char *kinds, const struct pd_expression *operands);

struct pd_expression pd_make_binary(struct pd_compiler *c, enum pd_operation operation,
				    struct pd_expression a, struct pd_expression b);
struct pd_expression pd_make_choice(struct pd_compiler *c, struct pd_expression condition,
				    struct pd_expression a, struct pd_expression b);
struct pd_expression pd_make_cast(struct pd_compiler *c, struct pd_integer_type type,
				  struct pd_expression e);
