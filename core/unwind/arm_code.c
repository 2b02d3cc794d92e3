#include "unwind/arm_code.h"

#include "unwind/arm_decode.h"

enum {
	MAX_STEPS = 2048,
	MAX_PUSHED = 32,
	MAX_BRANCHES = 128,
	MAX_OFFSET = 1 << 28,
};

/** In terms of the registers at the site: one of them plus an offset, or the word stored there. */
struct value {
	enum {
		UNKNOWN,
		SUM,
		STORED,
	} kind;
	unsigned base;
	int32_t offset;
};

struct run {
	const struct pd_code *code;
	bool is_thumb;
	int64_t at; /* The next instruction, from the site. */
	enum {
		RUNNING,
		RETURNED,
		LOST,
	} state;
	struct value registers[PD_ARM_PC + 1];
	struct {
		struct value address;
		struct value content;
	} pushed[MAX_PUSHED];
	size_t pushed_count;
	int64_t branches[MAX_BRANCHES]; /* Those that it has passed without taking them. */
	size_t branch_count;
};

/** perf does not sample the flag that tells. Most Arm instructions start with the digit e. */
static bool is_thumb(const struct pd_code *code, int64_t at)
{
	const struct pd_place *place = &code->place;
	int64_t first = at - 32;
	int64_t end = at + 32;
	if ((code->site->address + (uint64_t)at) % 4)
		return true;
	if (place->symbol && place->symbol->size > place->symbol_offset) {
		first = PD_MAX(first,
			       at - (int64_t)((place->symbol_offset + (uint64_t)at) & ~3ULL));
		end = PD_MIN(end, (int64_t)(place->symbol->size - place->symbol_offset));
	}
	int64_t votes = 0;
	for (int64_t word = first; word < end; word += 4) {
		uint64_t top = pd_code_bytes(code, word, 4) >> 24;
		/* Common in both: loads, stores and jumps, and Arm's vector instructions. */
		bool is_either = (top >= 0xe7 && top <= 0xef) || (top >= 0xf2 && top <= 0xf5);
		votes += is_either ? 0 : top >> 4 == 0xe ? 3 : -1;
	}
	return votes <= 0;
}

static struct value plus(struct value value, int64_t amount)
{
	int64_t offset = value.offset + amount;
	if (amount && (value.kind != SUM || offset < -MAX_OFFSET || offset > MAX_OFFSET))
		return (struct value){ UNKNOWN };
	value.offset = (int32_t)offset;
	return value;
}

static struct value load(const struct run *run, struct value address)
{
	if (address.kind != SUM)
		return (struct value){ UNKNOWN };
	for (size_t i = run->pushed_count; i--;) {
		if (memcmp(&run->pushed[i].address, &address, sizeof(address)) == 0)
			return run->pushed[i].content;
	}
	return (struct value){ STORED, address.base, address.offset };
}

static void push(struct run *run, unsigned registers, int64_t size)
{
	struct value address = plus(run->registers[PD_ARM_SP], -size);
	run->registers[PD_ARM_SP] = address;
	for (; registers; registers &= registers - 1, address = plus(address, 4)) {
		if (run->pushed_count == MAX_PUSHED) {
			run->state = LOST;
			return;
		}
		run->pushed[run->pushed_count].address = address;
		run->pushed[run->pushed_count++].content = run->registers[__builtin_ctz(registers)];
	}
}

static void pop(struct run *run, unsigned registers, int64_t size)
{
	struct value address = run->registers[PD_ARM_SP];
	run->registers[PD_ARM_SP] = plus(address, size);
	if (registers >> PD_ARM_PC)
		run->state = RETURNED;
	for (; registers; registers &= registers - 1, address = plus(address, 4))
		run->registers[__builtin_ctz(registers)] = load(run, address);
}

static void return_by(struct run *run, unsigned number)
{
	run->registers[PD_ARM_PC] = run->registers[number];
	run->state = RETURNED;
}

static bool table_rule_here(const struct run *run, struct pd_rule *rule)
{
	const struct pd_code *code = run->code;
	uint32_t address = (uint32_t)(code->place.elf_address + (uint64_t)run->at);
	return pd_exidx_rule(code->exidx, code->site->arch, address, rule) && !rule->is_last;
}

static void return_by_table(struct run *run, const struct pd_rule *rule)
{
	struct value cfa = plus(run->registers[rule->cfa.source], rule->cfa.offset);
	run->registers[PD_ARM_SP] = cfa;
	for (size_t i = 0; i < rule->count; i++) {
		const struct pd_recovery *saved = &rule->registers[i];
		run->registers[saved->target] = load(run, plus(cfa, saved->offset));
	}
	return_by(run, rule->ra);
}

/** It leaves the function if the frame is gone by then. Otherwise it may be a computed goto. */
static void jump_indirectly(struct run *run)
{
	struct pd_rule rule;
	bool has_no_frame = table_rule_here(run, &rule) && !rule.count && !rule.cfa.offset;
	if (has_no_frame || run->registers[PD_ARM_LR].kind == STORED)
		return_by(run, PD_ARM_LR);
	else
		run->state = LOST;
}

/** Both paths have the same frame. A branch met again is taken, which leaves a loop. */
static bool takes_branch(struct run *run)
{
	for (size_t i = 0; i < run->branch_count; i++) {
		if (run->branches[i] == run->at) {
			run->branches[i] = run->branches[--run->branch_count];
			return true;
		}
	}
	if (run->branch_count < MAX_BRANCHES)
		run->branches[run->branch_count++] = run->at;
	return false;
}

static void assign(struct run *run, const struct pd_arm_instruction *instruction)
{
	struct value value = { UNKNOWN };
	if (instruction->kind == PD_ARM_ADD)
		value = plus(run->registers[instruction->source], instruction->amount);
	else if (instruction->kind == PD_ARM_LOAD)
		value = load(run, plus(run->registers[PD_ARM_SP], instruction->amount));
	if (instruction->target != PD_ARM_PC)
		run->registers[instruction->target] = value;
	else if (instruction->source == PD_ARM_LR && !instruction->amount)
		return_by(run, PD_ARM_LR);
	else
		jump_indirectly(run);
}

static void step(struct run *run)
{
	const struct pd_code *code = run->code;
	uint32_t bytes = (uint32_t)pd_code_bytes(code, run->at, 4);
	struct pd_arm_instruction next =
		run->is_thumb ? pd_decode_thumb(bytes) : pd_decode_arm(bytes);
	int64_t distance = run->is_thumb ? pd_thumb_size(bytes) : 4;
	struct pd_rule rule;
	switch (bytes ? next.kind : PD_ARM_TRAP) {
	case PD_ARM_OTHER:
		break;
	case PD_ARM_ADD:
	case PD_ARM_CLOBBER:
	case PD_ARM_LOAD:
		assign(run, &next);
		break;
	case PD_ARM_PUSH:
		push(run, next.registers, next.amount);
		break;
	case PD_ARM_POP:
		pop(run, next.registers, next.amount);
		break;
	case PD_ARM_CALL:
		/* If it never returns, the code that follows is another function's. */
		run->registers[PD_ARM_LR].kind = UNKNOWN;
		if (table_rule_here(run, &rule))
			return_by_table(run, &rule);
		break;
	case PD_ARM_JUMP:
	case PD_ARM_BRANCH:
		if (next.kind == PD_ARM_JUMP || takes_branch(run))
			distance = next.amount;
		break;
	case PD_ARM_SWITCH:
		distance += 2 * (int64_t)pd_code_bytes(code, run->at + 4, (size_t)next.amount);
		break;
	case PD_ARM_TRAP:
		run->state = LOST;
		break;
	}
	run->at += distance;
	if (run->state == RUNNING &&
	    pd_is_in_plt(code->landmarks, code->place.elf_address + (uint64_t)run->at))
		return_by(run, PD_ARM_LR);
}

static bool to_rule(const struct run *run, struct pd_rule *rule)
{
	enum {
		FIRST_PRESERVED = 4,
		LAST_PRESERVED = 11,
	};
	struct value sp = run->registers[PD_ARM_SP];
	struct value pc = run->registers[PD_ARM_PC];
	if (sp.kind != SUM)
		return false;
	pd_rule_begin(rule, run->code->site->arch, sp.base, sp.offset);
	for (unsigned number = FIRST_PRESERVED; number <= LAST_PRESERVED; number++) {
		struct value value = run->registers[number];
		if (value.kind == STORED && value.base == sp.base)
			pd_rule_add_saved(rule, number, value.offset - sp.offset);
	}
	if (pc.kind == STORED && pc.base == sp.base)
		pd_rule_add_saved(rule, PD_ARM_LR, pc.offset - sp.offset);
	return pd_rule_find(rule, PD_ARM_LR) ||
	       (pc.kind == SUM && pc.base == PD_ARM_LR && !pc.offset);
}

bool pd_rule_from_arm_code(const struct pd_code *code, struct pd_rule *rule)
{
	struct run run = { code, .at = !code->site->is_exact };
	/* A signal's trampoline neither calls nor returns. */
	if (table_rule_here(&run, rule) && rule->is_signal_frame)
		return true;
	run.is_thumb = is_thumb(code, run.at);
	for (unsigned number = 0; number < PD_ARM_PC; number++)
		run.registers[number] = (struct value){ SUM, number };
	if (!code->site->is_exact)
		run.registers[PD_ARM_LR].kind = UNKNOWN;
	for (size_t steps = 0; steps < MAX_STEPS && run.state == RUNNING; steps++)
		step(&run);
	return run.state == RETURNED && to_rule(&run, rule);
}
