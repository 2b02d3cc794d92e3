#include "unwind/expression.h"

#include <dwarf.h>

enum {
	MAX_STEPS = 256,
	MAX_DEPTH = 32,
};

/** After a failure, operations go on with zeros, so that each needs no check of its own. */
struct stack_machine {
	struct pd_unwind_frame *frame;
	const struct pd_register_set *registers;
	uint64_t cfa;
	enum pd_stack_end failure;
	size_t depth;
	uint64_t stack[MAX_DEPTH];
};

static uint64_t fail(struct stack_machine *m, enum pd_stack_end why)
{
	m->failure = m->failure ?: why;
	return 0;
}

static void push(struct stack_machine *m, uint64_t value)
{
	if (m->depth == MAX_DEPTH)
		fail(m, PD_STACK_BAD_RULE);
	else
		m->stack[m->depth++] = m->frame->arch->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t pop(struct stack_machine *m)
{
	return m->depth ? m->stack[--m->depth] : fail(m, PD_STACK_BAD_RULE);
}

static uint64_t peek(struct stack_machine *m, uint64_t below_top)
{
	return below_top < m->depth ? m->stack[m->depth - 1 - below_top]
				    : fail(m, PD_STACK_BAD_RULE);
}

static uint64_t read_register(struct stack_machine *m, uint64_t number)
{
	bool known = number < PD_MAX_REGISTERS && m->registers->known & PD_BIT(number);
	return known ? m->registers->values[number] : fail(m, PD_STACK_BAD_RULE);
}

static uint64_t read_memory(struct stack_machine *m, uint64_t address, uint64_t size)
{
	uint64_t value;
	if (size < 1 || size > 8)
		return fail(m, PD_STACK_BAD_RULE);
	return pd_read_dump(m->frame, address, size, &value) ? value : fail(m, m->frame->end);
}

static int64_t as_signed(const struct stack_machine *m, uint64_t value)
{
	return pd_sign_extend(value, m->frame->arch->word_size);
}

static uint64_t combine(struct stack_machine *m, uint8_t atom, uint64_t a, uint64_t b)
{
	int64_t left = as_signed(m, a);
	int64_t right = as_signed(m, b);
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (right == -1)
			return -a;
		return right ? (uint64_t)(left / right) : fail(m, PD_STACK_BAD_RULE);
	case DW_OP_mod:
		return b ? a % b : fail(m, PD_STACK_BAD_RULE);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(left >> PD_MIN(b, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		return fail(m, PD_STACK_BAD_RULE);
	}
}

/** Pops an operation's operands, and returns what it pushes. */
static uint64_t result_of(struct stack_machine *m, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(m, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(m, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return m->cfa;
	case DW_OP_dup:
		return peek(m, 0);
	case DW_OP_over:
		return peek(m, 1);
	case DW_OP_pick:
		return peek(m, op->number);
	case DW_OP_deref:
		return read_memory(m, pop(m), m->frame->arch->word_size);
	case DW_OP_deref_size:
		return read_memory(m, pop(m), op->number);
	case DW_OP_plus_uconst:
		return pop(m) + op->number;
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	case DW_OP_abs: {
		uint64_t value = pop(m);
		return as_signed(m, value) < 0 ? -value : value;
	}
	default: {
		uint64_t second = pop(m);
		return combine(m, op->atom, pop(m), second);
	}
	}
}

/** Moves the top entry below so many others. */
static void sink_top(struct stack_machine *m, size_t others)
{
	peek(m, others);
	if (m->failure)
		return;
	uint64_t top = peek(m, 0);
	uint64_t *place = &m->stack[m->depth - 1 - others];
	memmove(place + 1, place, others * sizeof(*place));
	*place = top;
}

/** Jumps count in bytes, from the end of their own three. */
static size_t jump_target(const struct pd_recovery *recovery, const Dwarf_Op *jump)
{
	uint64_t offset = jump->offset + 3 + (uint64_t)(int16_t)jump->number;
	size_t index = 0;
	while (index < recovery->op_count && recovery->ops[index].offset != offset)
		index++;
	return index;
}

bool pd_evaluate(struct pd_unwind_frame *frame, const struct pd_register_set *registers,
		 const struct pd_recovery *recovery, uint64_t cfa, uint64_t *result)
{
	struct stack_machine m = { frame, registers, cfa };
	for (size_t next = 0, steps = 0; next < recovery->op_count && !m.failure; steps++) {
		const Dwarf_Op *op = &recovery->ops[next++];
		if (steps == MAX_STEPS)
			fail(&m, PD_STACK_BAD_RULE);
		else if (op->atom == DW_OP_skip || op->atom == DW_OP_bra)
			next = op->atom == DW_OP_skip || pop(&m) ? jump_target(recovery, op) : next;
		else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot)
			sink_top(&m, op->atom == DW_OP_swap ? 1 : 2);
		else if (op->atom == DW_OP_drop)
			pop(&m);
		else if (op->atom != DW_OP_nop)
			push(&m, result_of(&m, op));
	}
	*result = pop(&m);
	if (m.failure)
		frame->end = m.failure;
	return !m.failure;
}
