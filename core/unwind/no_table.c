#include "unwind/no_table.h"

#include "unwind/arm_code.h"

enum {
	ENTRY_CODE_SIZE = 96,
	PROLOGUE_SIZE = 128,
	X86_PUSH_BP = 0x55,
	X86_RET = 0xc3,
};

/** For a function that has pushed so many words since it was called, and changed nothing else. */
static void rule_after_pushes(const struct pd_arch *arch, int words, struct pd_rule *rule)
{
	bool call_pushes = !pd_has_link_register(arch);
	pd_rule_begin(rule, arch, arch->sp, (words + call_pushes) * arch->word_size);
	if (call_pushes)
		pd_rule_add_saved(rule, arch->ra, -arch->word_size);
}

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
}

/** In the kernel's struct rt_sigframe, x0 to x30, sp and pc follow each other. */
static void rule_by_signal_context(const struct pd_arch *arch, struct pd_rule *rule)
{
	enum {
		X0_OFFSET = 312
	};
	pd_rule_begin(rule, arch, arch->sp, X0_OFFSET);
	for (unsigned number = 0; number <= arch->pc; number++)
		pd_rule_add_saved(rule, number, 8 * (int32_t)number);
	rule->ra = arch->pc;
	rule->is_signal_frame = true;
}

bool pd_rule_for_sigreturn(const struct pd_code *code, struct pd_rule *rule)
{
	const uint64_t trampoline = 0xd4000001d2801168; /* mov x8, #__NR_rt_sigreturn; svc #0 */
	const struct pd_code_site *site = code->site;
	if (site->arch->machine != EM_AARCH64 ||
	    (pd_code_bytes(code, !site->is_exact, 8) != trampoline &&
	     (!site->is_exact || pd_code_bytes(code, -4, 8) != trampoline)))
		return false;
	rule_by_signal_context(site->arch, rule);
	return true;
}

void pd_rule_without_binary(const struct pd_code *code, struct pd_rule *rule)
{
	/* The vdso calls nothing outside itself, so only a signal handler returns into it. */
	if (code->site->arch->machine == EM_AARCH64 && !code->site->is_exact &&
	    pd_bytes_equal(code->place.binary->name, pd_bytes_of("[vdso]")))
		rule_by_signal_context(code->site->arch, rule);
	else
		pd_rule_stop(rule, PD_STACK_NO_BINARY);
}

/** To bind a symbol, an entry pushes one word and jumps to the PLT's head, which pushes another. */
static void rule_in_plt(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_arch *arch = code->site->arch;
	uint64_t offset = code->place.elf_address - code->landmarks->plts[0].start;
	bool may_be_lazy = offset < code->landmarks->plts[0].size;
	if (pd_has_link_register(arch)) {
		bool in_head =
			may_be_lazy && offset && offset < (arch->machine == EM_ARM ? 20 : 32);
		if (in_head)
			pd_rule_stop(rule, PD_STACK_NO_TABLE);
		else
			rule_after_pushes(arch, 0, rule);
	} else if (may_be_lazy && offset < 16) {
		rule_after_pushes(arch, offset < 6 ? 1 : 2, rule);
	} else {
		const uint8_t push_immediate = 0x68;
		bool has_pushed = offset % 16 >= 9 && pd_code_bytes(code, -5, 1) == push_immediate;
		rule_after_pushes(arch, may_be_lazy && has_pushed, rule);
	}
}

/** Where a process or a thread starts. */
static bool is_outermost(const struct pd_code *code)
{
	static const char *const names[] = { "_start", "clone", "__clone", "clone3", "__clone3" };
	const struct pd_symbol *symbol = code->place.symbol;
	uint64_t past_entry = code->place.elf_address - (code->landmarks->entry & ~UINT64_C(1));
	bool in_a_later_function = symbol && code->place.symbol_offset < past_entry;
	if (code->landmarks->entry && past_entry < ENTRY_CODE_SIZE && !in_a_later_function)
		return true;
	for (size_t i = 0; symbol && !code->site->is_exact && i < PD_COUNT(names); i++) {
		if (pd_bytes_equal(symbol->name, pd_bytes_of(names[i])))
			return true;
	}
	return false;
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

/** Whether the function has set the frame pointer by now. If it never does, that is a caller's. */
static bool has_frame(const struct pd_code *code)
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

/** At either end of a function: how many words it has on the stack. Otherwise -1. */
static int words_at_edge(const struct pd_code *code)
{
	const struct pd_arch *arch = code->site->arch;
	uint32_t next = (uint32_t)pd_code_bytes(code, 0, 4);
	if (code->place.symbol && code->place.symbol_offset == 0)
		return 0;
	if (arch->machine == EM_AARCH64)
		return next == 0xd65f03c0 || next == 0xd50323bf ? 0 : -1; /* ret, autiasp */
	if ((next & 0xff) == X86_RET ||
	    ((next & 0xff) == X86_PUSH_BP && sets_frame_pointer(arch, next >> 8)))
		return 0;
	return sets_frame_pointer(arch, next) && pd_code_bytes(code, -1, 1) == X86_PUSH_BP ? 1 : -1;
}

static void rule_on_arm(const struct pd_code *code, struct pd_rule *rule)
{
	if (!pd_rule_from_arm_code(code, rule))
		pd_rule_stop(rule, PD_STACK_NO_TABLE);
}

void pd_rule_without_table(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_code_site *site = code->site;
	int words = site->is_exact ? words_at_edge(code) : -1;
	if (!code->place.binary->has_code)
		pd_rule_stop(rule, PD_STACK_NO_BINARY);
	else if (site->is_exact && pd_is_in_plt(code->landmarks, code->place.elf_address))
		rule_in_plt(code, rule);
	else if (is_outermost(code))
		pd_rule_stop(rule, PD_STACK_WHOLE);
	else if (site->arch->machine == EM_ARM)
		rule_on_arm(code, rule);
	else if (words >= 0)
		rule_after_pushes(site->arch, words, rule);
	else if (!code->place.symbol || has_frame(code))
		pd_rule_by_frame_pointer(site->arch, rule);
	else
		pd_rule_stop(rule, PD_STACK_NO_TABLE);
}
