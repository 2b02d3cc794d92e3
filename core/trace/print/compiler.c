/* Builds expressions by C's rules for types. */
#include "trace/print/compiler.h"

#include "base/cleanup.h"
#include "trace/print/text.h"

struct pd_expression pd_refuse(struct pd_compiler *c)
{
	c->refused = true;
	c->tokens.rest.size = 0;
	pd_next_token(&c->tokens);
	return PD_UNKNOWN_VALUE;
}

bool pd_spend_parts(struct pd_compiler *c, size_t count)
{
	if (count > c->parts_left || pd_failed(c->err))
		pd_refuse(c);
	else
		c->parts_left -= count;
	return !c->refused;
}

struct pd_bytes pd_keep_text(struct pd_compiler *c, struct pd_bytes text)
{
	PD_CLEANUP(pd_out_deinit) struct pd_out out = { 0 };
	pd_out_escaped_except(&out, text, "\"\\");
	uint8_t *copy =
		out.failed ? NULL : pd_arena_allocate(c->arena, out.size + PD_OUT_SLACK, c->err);
	if (!copy) {
		pd_fail_memory(c->err);
		pd_refuse(c);
		return (struct pd_bytes){ 0 };
	}
	if (out.size)
		memcpy(copy, out.data, out.size);
	return (struct pd_bytes){ copy, out.size };
}

const struct pd_expression *pd_keep_expression(struct pd_compiler *c, struct pd_expression e)
{
	struct pd_expression *copy = NULL;
	if (e.depth < PD_MAX_EXPRESSION_DEPTH && pd_spend_parts(c, 1))
		copy = pd_arena_allocate(c->arena, sizeof(e), c->err);
	if (copy)
		*copy = e;
	else
		pd_refuse(c);
	return copy;
}

struct pd_expression pd_make_constant(uint64_t value, struct pd_integer_type type)
{
	return (struct pd_expression){ PD_VALUE_NUMBER, PD_OP_CONSTANT, type,
				       .constant = pd_convert(value, type) };
}

static bool is_of_kind(const struct pd_expression *e, char letter)
{
	if (letter == '*')
		return e->kind != PD_VALUE_UNKNOWN;
	return e->kind == (letter == 'n' ? PD_VALUE_NUMBER : PD_VALUE_ARRAY);
}

struct pd_expression pd_make_operation(struct pd_compiler *c, struct pd_expression e,
				       const char *kinds, const struct pd_expression *operands)
{
	bool is_constant = e.kind == PD_VALUE_NUMBER;
	for (size_t i = 0; kinds[i]; i++) {
		if (!is_of_kind(&operands[i], kinds[i]))
			return PD_UNKNOWN_VALUE;
		is_constant &= operands[i].kind == PD_VALUE_NUMBER &&
			       operands[i].operation == PD_OP_CONSTANT;
		e.operands[i] = &operands[i];
		e.depth = PD_MAX(e.depth, operands[i].depth + 1);
	}
	if (is_constant) {
		struct pd_evaluation evaluation = { 0 };
		uint64_t value = pd_evaluate_operation(&evaluation, &e);
		return evaluation.failed ? PD_UNKNOWN_VALUE : pd_make_constant(value, e.type);
	}
	for (size_t i = 0; kinds[i]; i++)
		e.operands[i] = pd_keep_expression(c, operands[i]);
	return c->refused ? PD_UNKNOWN_VALUE : e;
}

static struct pd_integer_type promote(struct pd_integer_type type)
{
	return type.size < 4 ? PD_C_INT : type;
}

static struct pd_integer_type common_type(struct pd_integer_type a, struct pd_integer_type b)
{
	a = promote(a);
	b = promote(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct pd_integer_type){ a.size, a.is_signed && b.is_signed };
}

struct pd_expression pd_make_binary(struct pd_compiler *c, enum pd_operation operation,
				    struct pd_expression a, struct pd_expression b)
{
	bool shifts = operation == PD_OP_SHIFT_LEFT || operation == PD_OP_SHIFT_RIGHT;
	bool tests = operation == PD_OP_EITHER || operation == PD_OP_BOTH ||
		     (operation >= PD_OP_EQUAL && operation <= PD_OP_AT_LEAST);
	/* A step is the size of a struct that only the kernel knows. */
	if ((a.is_pointer || b.is_pointer) && !tests)
		return PD_UNKNOWN_VALUE;
	struct pd_integer_type type = shifts ? promote(a.type) : common_type(a.type, b.type);
	struct pd_expression e = { PD_VALUE_NUMBER, operation, tests ? PD_C_INT : type, type };
	return pd_make_operation(c, e, "nn", (struct pd_expression[]){ a, b });
}

struct pd_expression pd_make_choice(struct pd_compiler *c, struct pd_expression condition,
				    struct pd_expression a, struct pd_expression b)
{
	if (condition.kind == PD_VALUE_ARRAY)
		return a;
	bool numbers = a.kind == PD_VALUE_NUMBER && b.kind == PD_VALUE_NUMBER;
	struct pd_expression e = { numbers ? PD_VALUE_NUMBER : PD_VALUE_TEXT, PD_OP_CHOOSE,
				   common_type(a.type, b.type) };
	return pd_make_operation(c, e, "n**", (struct pd_expression[]){ condition, a, b });
}

struct pd_expression pd_make_cast(struct pd_compiler *c, struct pd_integer_type type,
				  struct pd_expression e)
{
	return pd_make_operation(c, (struct pd_expression){ PD_VALUE_NUMBER, PD_OP_CAST, type },
				 "n", &e);
}
