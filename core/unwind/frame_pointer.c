#include "unwind/frame_pointer.h"

enum {
	PROLOGUE_SIZE = 128,
	EPILOGUE_SIZE = 24,
	MAX_STEPS = 64,
};

enum {
	X86_PUSH_BP = 0x55,
	X86_POP_BP = 0x5d,
	X86_RET = 0xc3,
	X86_LEAVE = 0xc9,
};

/* The first four bytes of instructions that Go uses on x86-64, as little-endian numbers. */
#define GO_LEA_BP 0x242c8d48	      /* lea (%rsp), %rbp */
#define GO_LEA_BP_NEAR 0x246c8d48     /* lea N(%rsp), %rbp, with one byte for N */
#define GO_LEA_BP_FAR 0x24ac8d48      /* The same with four. */
#define GO_LOAD_BP_NEAR 0x246c8b48    /* mov N(%rsp), %rbp, with one byte for N */
#define GO_LOAD_BP_FAR 0x24ac8b48     /* The same with four. */
#define GO_PUSH_AND_SET_BP 0xe5894855 /* push %rbp; mov %rsp, %rbp */

/** How far a function is with its frame, at the instruction where it stopped. */
enum frame_state {
	IN_DOUBT,
	AS_CALLED,     /* The stack and the frame pointer are as the call left them. */
	ONE_PUSHED,    /* It has only pushed the caller's frame pointer. */
	MAY_BE_SET_UP, /* It is, if the prologue sets a frame pointer at all. */
};

void pd_rule_by_frame_pointer(const struct pd_arch *arch, struct pd_rule *rule)
{
	/* On 32-bit Arm, each compiler and instruction set has a layout of its own. */
	if (arch->machine == EM_ARM) {
		pd_rule_stop(rule, PD_STACK_NO_TABLE);
		return;
	}
	pd_rule_begin(rule, arch, arch->fp, 2 * arch->word_size);
	pd_rule_add_saved(rule, arch->fp, -2 * arch->word_size);
	pd_rule_add_saved(rule, arch->ra, -arch->word_size);
	rule->is_frame_pointer = true;
	rule->is_inferred = true;
}

static bool sets_frame_pointer(const struct pd_arch *arch, uint32_t bytes)
{
	if (arch->machine == EM_AARCH64)
		return (bytes & 0xffc003ff) == 0x910003fd; /* add x29, sp, #N */
	if (arch->machine == EM_X86_64 && (bytes & 0xff) != 0x48)
		return false;
	uint16_t move = (uint16_t)(arch->machine == EM_X86_64 ? bytes >> 8 : bytes);
	return move == 0xe589 || move == 0xec8b; /* mov %sp, %bp, in both encodings */
}

static bool prologue_sets_it(const struct pd_code *code)
{
	const struct pd_arch *arch = code->site->arch;
	int64_t offset = (int64_t)code->place.symbol_offset;
	int64_t step = arch->machine == EM_AARCH64 ? 4 : 1;
	for (int64_t at = 0; at < PD_MIN(offset, PROLOGUE_SIZE); at += step) {
		if (sets_frame_pointer(arch, (uint32_t)pd_code_bytes(code, at - offset, 4)))
			return true;
	}
	return false;
}

/** Instructions have no fixed size, so any byte that could have ended the frame raises a doubt. */
static enum frame_state x86_state(const struct pd_code *code)
{
	const struct pd_arch *arch = code->site->arch;
	uint32_t next = (uint32_t)pd_code_bytes(code, 0, 4);
	if ((next & 0xff) == X86_RET ||
	    ((next & 0xff) == X86_PUSH_BP && sets_frame_pointer(arch, next >> 8)))
		return AS_CALLED;
	if (sets_frame_pointer(arch, next))
		return pd_code_bytes(code, -1, 1) == X86_PUSH_BP ? ONE_PUSHED : IN_DOUBT;
	for (int64_t at = -1; at >= -EPILOGUE_SIZE; at--) {
		uint64_t byte = pd_code_bytes(code, at, 1);
		if (byte == X86_POP_BP || byte == X86_LEAVE)
			return IN_DOUBT;
		if (byte == X86_RET && at < -1 && pd_code_bytes(code, at - 1, 1) == X86_POP_BP)
			break;
		if (sets_frame_pointer(arch, (uint32_t)pd_code_bytes(code, at, 4)))
			break;
	}
	return MAY_BE_SET_UP;
}

/* arm64. A frame record is the pair of x29 and x30 on the stack, at which x29 points. */

static bool moves_frame_record(uint32_t op)
{
	return (op & 0xfe007fff) == 0xa8007bfd; /* stp or ldp x29, x30, [sp] */
}

static bool loads_frame_record(uint32_t op)
{
	return moves_frame_record(op) && op & 1 << 22;
}

static bool pushes_frame_record(uint32_t op)
{
	return (op & 0xffe07fff) == 0xa9a07bfd; /* stp x29, x30, [sp, #-N]! */
}

static bool is_call(uint32_t op)
{
	return op >> 26 == 0x25 || op >> 10 == 0x358fc0; /* bl, blr */
}

/** By its target, or by the base register of a load or store. It errs on the side of yes. */
static bool may_move_sp(uint32_t op)
{
	const uint32_t sp = 31;
	bool sets_flags = op >> 29 & 1; /* Register 31 is then the zero register. */
	bool is_load_or_store = (op & 0x0a000000) == 0x08000000;
	return ((op & 0x1f) == sp && !sets_flags) || (is_load_or_store && (op >> 5 & 0x1f) == sp);
}

/** Follows the code to the first instruction that tells. */
static enum frame_state arm64_state(const struct pd_code *code)
{
	bool moves_sp = false;
	for (int64_t at = 0, steps = 0; steps < MAX_STEPS; at += 4, steps++) {
		uint32_t op = (uint32_t)pd_code_bytes(code, at, 4);
		bool is_ret = op == 0xd65f03c0;
		bool is_br = op >> 10 == 0x3587c0;
		bool is_b = op >> 26 == 0x05;
		if (is_call(op) || loads_frame_record(op))
			return MAY_BE_SET_UP;
		if (is_ret || pushes_frame_record(op))
			return moves_sp ? IN_DOUBT : AS_CALLED;
		if (moves_frame_record(op) || sets_frame_pointer(code->site->arch, op) || is_br)
			return IN_DOUBT;
		if (is_b)
			at += 4 * ((int32_t)(op << 6) >> 6) - 4;
		moves_sp |= may_move_sp(op);
	}
	return MAY_BE_SET_UP;
}

/**
 * On x86-64, Go sets the frame pointer in just those functions that move the stack pointer. Before
 * version 1.21 it does so with `lea`, and restores it with `mov` where others would pop.
 */
static enum frame_state go_state(const struct pd_code *code)
{
	enum frame_state state = AS_CALLED;
	int64_t offset = (int64_t)code->place.symbol_offset;
	for (int64_t at = 0; at < PD_MIN(offset, PROLOGUE_SIZE) && state != MAY_BE_SET_UP; at++) {
		uint32_t op = (uint32_t)pd_code_bytes(code, at - offset, 4);
		/* sub or add to %rsp; the mask leaves out the size of the operand. */
		bool moves_sp = (op & 0xfffdff) == 0xec8148 || (op & 0xfffdff) == 0xc48148;
		if (op == GO_LEA_BP || op == GO_LEA_BP_NEAR || op == GO_LEA_BP_FAR ||
		    sets_frame_pointer(code->site->arch, op))
			state = MAY_BE_SET_UP;
		else if (moves_sp || op == GO_PUSH_AND_SET_BP)
			state = IN_DOUBT;
	}
	if (state != MAY_BE_SET_UP || !code->site->is_exact)
		return state;
	bool is_restored = pd_code_bytes(code, -5, 4) == GO_LOAD_BP_NEAR ||
			   pd_code_bytes(code, -8, 4) == GO_LOAD_BP_FAR;
	if (pd_code_bytes(code, 0, 1) == X86_RET)
		return AS_CALLED;
	return is_restored ? IN_DOUBT : state;
}

static enum frame_state state_of(const struct pd_code *code)
{
	const struct pd_symbol *symbol = code->place.symbol;
	if (!code->site->is_exact)
		return MAY_BE_SET_UP;
	/* The unlikely part of a function has a symbol of its own, but is jumped to. */
	if (symbol && memmem(symbol->plain_name.data, symbol->plain_name.size, ".cold", 5))
		return IN_DOUBT;
	if (symbol && code->place.symbol_offset == 0)
		return AS_CALLED;
	/* Among functions that have tables, a nameless one without is most likely assembly. */
	if (!symbol && code->landmarks->has_many_tables)
		return IN_DOUBT;
	return code->site->arch->machine == EM_AARCH64 ? arm64_state(code) : x86_state(code);
}

/** Its name has a package, unlike those of the C code that a Go program may have. */
static bool is_go_on_x86_64(const struct pd_code *code)
{
	const struct pd_symbol *symbol = code->place.symbol;
	return code->landmarks->is_go && code->site->arch->machine == EM_X86_64 && symbol &&
	       memchr(symbol->plain_name.data, '.', symbol->plain_name.size);
}

bool pd_rule_by_prologue(const struct pd_code *code, struct pd_rule *rule)
{
	bool is_go = is_go_on_x86_64(code);
	enum frame_state state = is_go ? go_state(code) : state_of(code);
	if (state == AS_CALLED || state == ONE_PUSHED) {
		pd_rule_after_pushes(rule, code->site->arch, state == ONE_PUSHED);
		return true;
	}
	pd_rule_by_frame_pointer(code->site->arch, rule);
	return state == MAY_BE_SET_UP && (is_go || !code->place.symbol || prologue_sets_it(code));
}

/** Whether the next instructions set up the frame record, or the last ones have taken it down. */
static bool is_beside_arm64_frame(const struct pd_code *code, bool looks_back)
{
	for (int64_t distance = 0; distance < PROLOGUE_SIZE / 2; distance += 4) {
		uint32_t op =
			(uint32_t)pd_code_bytes(code, looks_back ? -distance - 4 : distance, 4);
		if (looks_back ? loads_frame_record(op) : sets_frame_pointer(code->site->arch, op))
			return true;
		if ((op >> 26 & 7) == 5) /* Any branch. */
			break;
	}
	return false;
}

void pd_prefer_link_register(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_arch *arch = code->site->arch;
	const struct pd_recovery *saved = pd_rule_find(rule, arch->ra);
	if (arch->machine == EM_AARCH64 && code->site->is_exact && saved &&
	    !rule->is_signal_frame &&
	    (is_beside_arm64_frame(code, false) || is_beside_arm64_frame(code, true)))
		rule->registers[saved - rule->registers] = rule->registers[--rule->count];
}
