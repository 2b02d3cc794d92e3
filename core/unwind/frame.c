#include "unwind/frame.h"

#include <elf.h>

#include "unwind/expression.h"

static bool stop(struct pd_unwind_frame *frame, enum pd_stack_end end)
{
	frame->end = end;
	return false;
}

/** For all but PD_SAVED_AT_CFA. */
static bool compute(struct pd_unwind_frame *frame, const struct pd_register_set *registers,
		    const struct pd_recovery *recovery, uint64_t cfa, uint64_t *value)
{
	if (recovery->how != PD_FROM_REGISTER)
		return pd_evaluate(frame, registers, recovery, cfa, value) &&
		       (recovery->how == PD_FROM_EXPRESSION ||
			pd_read_dump(frame, *value, frame->arch->word_size, value));
	if (!(registers->known & PD_BIT(recovery->source)))
		return stop(frame, PD_STACK_BAD_RULE);
	*value = registers->values[recovery->source] + (uint64_t)recovery->offset;
	return true;
}

/**
 * On arm64 a frame pointer does not tell the caller's stack pointer. But a caller that keeps one
 * too has it point at the saved x29 and x30, whose place its rule tells.
 */
static bool find_cfa_without_sp(struct pd_unwind_frame *frame, const struct pd_rule *rule,
				uint64_t *cfa)
{
	const struct pd_recovery *fp = pd_rule_find(rule, frame->arch->fp);
	const struct pd_recovery *ra = pd_rule_find(rule, frame->arch->ra);
	if (!fp || !ra || rule->reads_registers || rule->is_signal_frame ||
	    ra->offset - 8L != fp->offset || !(frame->registers.known & PD_BIT(fp->target)))
		return stop(frame, PD_STACK_NO_TABLE);
	*cfa = frame->registers.values[fp->target] - (uint64_t)fp->offset;
	return true;
}

static bool find_cfa(struct pd_unwind_frame *frame, const struct pd_rule *rule, uint64_t *cfa)
{
	const struct pd_register_set *registers = &frame->registers;
	if (rule->cfa.how == PD_FROM_REGISTER && registers->known & PD_BIT(rule->cfa.source)) {
		*cfa = registers->values[rule->cfa.source] + (uint64_t)rule->cfa.offset;
		return true;
	}
	if (!(registers->known & PD_BIT(frame->arch->sp)))
		return find_cfa_without_sp(frame, rule, cfa);
	return compute(frame, registers, &rule->cfa, 0, cfa);
}

/** `callee` may be the frame's own registers, unless the rule reads some. */
static void restore(struct pd_unwind_frame *frame, const struct pd_rule *rule,
		    const struct pd_register_set *callee, uint64_t cfa)
{
	const struct pd_arch *arch = frame->arch;
	uint64_t *values = frame->registers.values;
	uint64_t known = (frame->registers.known | PD_BIT(arch->sp)) & ~PD_BIT(arch->pc);
	uint64_t sp = values[arch->sp];
	values[arch->sp] = cfa;
	for (size_t i = 0; i < rule->count; i++) {
		const struct pd_recovery *recovery = &rule->registers[i];
		uint64_t *value = &values[recovery->target];
		uint64_t address = cfa + (uint64_t)recovery->offset;
		bool found;
		if (recovery->how != PD_SAVED_AT_CFA)
			found = compute(frame, callee, recovery, cfa, value);
		else if (address >= sp)
			found = pd_read_dump(frame, address, arch->word_size, value);
		else /* An epilogue has popped it. Compilers do not say so. */
			continue;
		known = (known & ~PD_BIT(recovery->target)) | (uint64_t)found << recovery->target;
	}
	frame->registers.known = known;
}

static bool follow(struct pd_unwind_frame *frame, const struct pd_rule *rule)
{
	const struct pd_arch *arch = frame->arch;
	struct pd_register_set *registers = &frame->registers;
	uint64_t cfa;
	if (!find_cfa(frame, rule, &cfa))
		return false;
	/* A stack grows down, and a function that has made a call has a frame. */
	if (!rule->is_signal_frame && cfa < registers->values[arch->sp] + !frame->is_exact)
		return stop(frame, PD_STACK_BAD_RULE);
	frame->end = PD_STACK_BAD_RULE;
	if (rule->reads_registers) {
		struct pd_register_set callee = *registers;
		restore(frame, rule, &callee, cfa);
	} else {
		restore(frame, rule, registers, cfa);
	}
	if (!(registers->known & PD_BIT(rule->ra)))
		return false;
	/* Bit 0 says whether to return to Thumb code. */
	uint64_t thumb_bit = arch->machine == EM_ARM;
	registers->values[arch->pc] = registers->values[rule->ra] & ~thumb_bit;
	if (!rule->is_signal_frame)
		registers->known &= ~PD_BIT(arch->ra);
	registers->known |= PD_BIT(arch->pc);
	frame->is_exact = rule->is_signal_frame;
	frame->is_by_frame_pointer = rule->is_frame_pointer;
	return true;
}

/** The register may hold anything, so whatever goes wrong is blamed on the lack of a table. */
static bool follow_frame_pointer(struct pd_unwind_frame *frame, const struct pd_rule *rule)
{
	const struct pd_arch *arch = frame->arch;
	struct pd_register_set *registers = &frame->registers;
	uint64_t fp = registers->values[arch->fp];
	/* That is how a chain of them ends. */
	if (frame->is_by_frame_pointer && fp == 0)
		return stop(frame, PD_STACK_WHOLE);
	if (!(registers->known & PD_BIT(arch->fp)) || fp % arch->word_size ||
	    fp < registers->values[arch->sp])
		return stop(frame, PD_STACK_NO_TABLE);
	if (!follow(frame, rule))
		return frame->end == PD_STACK_SHORT_DUMP ? false : stop(frame, PD_STACK_NO_TABLE);
	registers->known &= PD_BIT(arch->fp) | PD_BIT(arch->pc) |
			    (pd_has_link_register(arch) ? 0 : PD_BIT(arch->sp));
	return true;
}

bool pd_step_to_caller(struct pd_unwind_frame *frame, const struct pd_rule *rule)
{
	if (rule->is_last)
		return stop(frame, rule->end);
	return rule->is_frame_pointer ? follow_frame_pointer(frame, rule) : follow(frame, rule);
}
