#include "unwind/sigreturn.h"

/* The registers in the kernel's struct sigcontext, in order. */
enum {
	NONE = 0xff
};
static const uint8_t x86_64[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
static const uint8_t x86_32[] = { 7, 6, 5, 4, 3, 2, 1, 0, NONE, NONE, 8 };

static const struct trampoline {
	uint16_t machine;
	uint8_t size;
	uint64_t code; /* It loads the number of sigreturn or rt_sigreturn, and calls it. */
	int32_t context_offset; /* Of the first register, from the stack pointer. */
	uint8_t count;
	const uint8_t *order; /* NULL for that of their numbers. */
} trampolines[] = {
	{ EM_AARCH64, 8, 0xd4000001d2801168, 312, 33 },
	{ EM_X86_64, 8, 0x0f0000000fc0c748, 40, PD_COUNT(x86_64), x86_64 },
	{ EM_386, 8, 0x80cd00000077b858, 20, PD_COUNT(x86_32), x86_32 },
	{ EM_386, 7, 0x80cd000000adb8, 176, PD_COUNT(x86_32), x86_32 },
};

static bool is_at(const struct pd_code *code, const struct trampoline *trampoline)
{
	const struct pd_code_site *site = code->site;
	if (site->arch->machine != trampoline->machine)
		return false;
	/* arm64's vdso calls nothing outside itself, so only a signal handler returns into it. */
	if (trampoline->machine == EM_AARCH64 && !code->place.binary->has_code)
		return !site->is_exact && pd_is_vdso(code->place.binary);
	return pd_code_bytes(code, !site->is_exact, trampoline->size) == trampoline->code;
}

bool pd_rule_for_sigreturn(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_arch *arch = code->site->arch;
	for (size_t i = 0; i < PD_COUNT(trampolines); i++) {
		const struct trampoline *trampoline = &trampolines[i];
		if (!is_at(code, trampoline))
			continue;
		pd_rule_begin(rule, arch, arch->sp, trampoline->context_offset);
		for (uint8_t slot = 0; slot < trampoline->count; slot++) {
			uint8_t number = trampoline->order ? trampoline->order[slot] : slot;
			if (number != NONE)
				pd_rule_add_saved(rule, number, slot * arch->word_size);
		}
		rule->ra = arch->pc;
		rule->is_signal_frame = true;
		return true;
	}
	return false;
}
