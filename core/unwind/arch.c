#include "unwind/arch.h"

#include <elf.h>

/* perf has ax, bx, cx, dx, si, di, bp, sp and ip, then flags and segments, then r8 to r15. */
static const uint8_t from_x86_64[64] = {
	1, 4, 3, 2, 5, 6, 7, 8, 17, [16] = 9, 10, 11, 12, 13, 14, 15, 16,
};
static const uint8_t from_i386[64] = { 1, 4, 2, 3, 7, 8, 6, 5, 9 };
static const uint8_t from_arm64[64] = {
	1,  2,	3,  4,	5,  6,	7,  8,	9,  10, 11, 12, 13, 14, 15, 16, 17,
	18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, [46] = 47,
};
/* A 64-bit kernel has the pc of a 32-bit process where it has any other's. */
static const uint8_t from_arm[64] = {
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, [32] = 16,
};

static const struct pd_arch x86_64 = {
	0, EM_X86_64, 8, .sp = 7, .fp = 6, .pc = 16, .ra = 16, from_x86_64,
};
static const struct pd_arch x86_32 = {
	1, EM_386, 4, .sp = 4, .fp = 5, .pc = 8, .ra = 8, from_i386,
};
static const struct pd_arch arm64 = {
	2, EM_AARCH64, 8, .sp = 31, .fp = 29, .pc = 32, .ra = 30, from_arm64,
};
static const struct pd_arch arm = {
	3, EM_ARM, 4, .sp = 13, .fp = 11, .pc = 15, .ra = 14, from_arm,
};

enum pd_arch_family pd_arch_family_of(const char *name)
{
	struct pd_bytes text = pd_bytes_of(name);
	if (pd_starts_with(text, "x86") || (name[0] == 'i' && pd_ends_with(text, "86")))
		return PD_FAMILY_X86;
	if (pd_starts_with(text, "arm") || pd_starts_with(text, "aarch64"))
		return PD_FAMILY_ARM;
	return text.size ? PD_FAMILY_OTHER : PD_FAMILY_UNSTATED;
}

/** A killed recorder has not said what it ran on, but on these two its choice of registers does. */
static enum pd_arch_family family_by_mask(uint64_t mask)
{
	if (mask == 0xff0fff)
		return PD_FAMILY_X86;
	return (mask & ~PD_BIT(46)) == PD_BIT(33) - 1 ? PD_FAMILY_ARM : PD_FAMILY_OTHER;
}

const struct pd_arch *pd_arch_of(enum pd_arch_family family, const struct pd_registers *sampled)
{
	bool is_32_bit = sampled->abi & PD_REGS_ABI_32;
	switch (family == PD_FAMILY_UNSTATED ? family_by_mask(sampled->mask) : family) {
	case PD_FAMILY_X86:
		return is_32_bit ? &x86_32 : &x86_64;
	case PD_FAMILY_ARM:
		return is_32_bit ? &arm : &arm64;
	default:
		return NULL;
	}
}

void pd_load_registers(const struct pd_arch *arch, const struct pd_registers *sampled,
		       struct pd_register_set *registers)
{
	uint64_t word_mask = arch->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t known = 0;
	size_t index = 0;
	for (uint64_t mask = sampled->mask; mask; mask &= mask - 1, index++) {
		unsigned number = arch->from_perf[__builtin_ctzll(mask)];
		if (!number--)
			continue;
		registers->values[number] = pd_word(sampled->values, index) & word_mask;
		known |= PD_BIT(number);
	}
	registers->known = known;
}
