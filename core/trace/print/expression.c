#include "trace/print/expression.h"

static uint64_t fail(struct pd_evaluation *evaluation)
{
	evaluation->failed = true;
	return 0;
}

static uint64_t element(struct pd_evaluation *evaluation, const struct pd_expression *e)
{
	struct pd_bytes data = pd_evaluate_array(evaluation, e->operands[0]);
	uint64_t index = pd_evaluate(evaluation, e->operands[1]);
	if (index >= data.size / e->type.size)
		return fail(evaluation);
	return pd_load(data.data + index * e->type.size, e->type.size, evaluation->big_endian);
}

static uint64_t divide(const struct pd_expression *e, uint64_t a, uint64_t b)
{
	bool quotient = e->operation == PD_OP_DIVIDE;
	if (!e->type.is_signed)
		return quotient ? a / b : a % b;
	/* The least number over -1 traps. */
	if ((int64_t)b == -1)
		return quotient ? -a : 0;
	return (uint64_t)(quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static uint64_t calculate(struct pd_evaluation *evaluation, const struct pd_expression *e)
{
	uint64_t a = pd_convert(pd_evaluate(evaluation, e->operands[0]), e->operand_type);
	uint64_t b = pd_convert(pd_evaluate(evaluation, e->operands[1]), e->operand_type);
	/* With the top bit flipped, signed numbers compare as unsigned ones. */
	uint64_t flip = e->operand_type.is_signed ? PD_BIT(63) : 0;
	switch (e->operation) {
	case PD_OP_OR:
		return a | b;
	case PD_OP_XOR:
		return a ^ b;
	case PD_OP_AND:
		return a & b;
	case PD_OP_EQUAL:
		return a == b;
	case PD_OP_UNEQUAL:
		return a != b;
	case PD_OP_LESS:
		return (a ^ flip) < (b ^ flip);
	case PD_OP_GREATER:
		return (a ^ flip) > (b ^ flip);
	case PD_OP_AT_MOST:
		return (a ^ flip) <= (b ^ flip);
	case PD_OP_AT_LEAST:
		return (a ^ flip) >= (b ^ flip);
	case PD_OP_SHIFT_LEFT:
		return b < 64 ? a << b : fail(evaluation);
	case PD_OP_SHIFT_RIGHT:
		return b >= 64 ? fail(evaluation) : flip ? (uint64_t)((int64_t)a >> b) : a >> b;
	case PD_OP_ADD:
		return a + b;
	case PD_OP_SUBTRACT:
		return a - b;
	case PD_OP_MULTIPLY:
		return a * b;
	default:
		return b ? divide(e, a, b) : fail(evaluation);
	}
}

static uint64_t operate(struct pd_evaluation *evaluation, const struct pd_expression *e)
{
	const struct pd_expression *const *operands = e->operands;
	switch (e->operation) {
	case PD_OP_LENGTH:
		return pd_evaluate_array(evaluation, operands[0]).size;
	case PD_OP_ELEMENT:
		return element(evaluation, e);
	case PD_OP_CAST:
		return pd_evaluate(evaluation, operands[0]);
	case PD_OP_CHOOSE:
		return pd_evaluate(evaluation,
				   operands[pd_evaluate(evaluation, operands[0]) ? 1 : 2]);
	case PD_OP_EITHER:
		return pd_evaluate(evaluation, operands[0]) || pd_evaluate(evaluation, operands[1]);
	case PD_OP_BOTH:
		return pd_evaluate(evaluation, operands[0]) && pd_evaluate(evaluation, operands[1]);
	default:
		return calculate(evaluation, e);
	}
}

uint64_t pd_evaluate_operation(struct pd_evaluation *evaluation, const struct pd_expression *e)
{
	return pd_convert(operate(evaluation, e), e->type);
}
