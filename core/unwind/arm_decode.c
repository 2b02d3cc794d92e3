#include "unwind/arm_decode.h"

typedef struct pd_arm_instruction instruction;

static unsigned bits(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t value, unsigned count)
{
	return (int32_t)(value << (32 - count)) >> (32 - count);
}

static uint32_t rotate_right(uint32_t value, unsigned by)
{
	return value >> by | value << (-by & 31);
}

static instruction add(unsigned target, unsigned source, int64_t amount)
{
	return (instruction){ PD_ARM_ADD, target, source, amount };
}

static instruction clobber(unsigned target)
{
	return (instruction){ PD_ARM_CLOBBER, target };
}

static instruction transfer(bool is_pop, unsigned registers, unsigned size)
{
	return (instruction){ is_pop ? PD_ARM_POP : PD_ARM_PUSH, .amount = size,
			      .registers = registers };
}

static instruction transfer_all(bool is_pop, unsigned registers)
{
	return transfer(is_pop, registers, 4 * (unsigned)__builtin_popcount(registers));
}

static instruction jump(bool is_conditional, int64_t distance)
{
	return (instruction){ is_conditional ? PD_ARM_BRANCH : PD_ARM_JUMP, .amount = distance };
}

static instruction decode_short_thumb(uint32_t op)
{
	unsigned high_target = bits(op, 0, 3) | bits(op, 7, 1) << 3;
	switch (op >> 8) {
	case 0x30 ... 0x37: /* adds */
		return add(bits(op, 8, 3), bits(op, 8, 3), bits(op, 0, 8));
	case 0x44: /* add, of a register */
		return clobber(high_target);
	case 0x46: /* mov */
		return add(high_target, bits(op, 3, 4), 0);
	case 0x47: /* blx, bx */
		return op & 0x80 ? (instruction){ PD_ARM_CALL } : add(PD_ARM_PC, bits(op, 3, 4), 0);
	case 0xa8 ... 0xaf:
		return add(bits(op, 8, 3), PD_ARM_SP, 4 * bits(op, 0, 8));
	case 0xb0: /* sub sp, add sp */
		return transfer(!(op & 0x80), 0, 4 * bits(op, 0, 7));
	case 0xb1:
	case 0xb3:
	case 0xb9:
	case 0xbb: /* cbz, cbnz */
		return jump(true, 4 + (bits(op, 9, 1) << 6 | bits(op, 3, 5) << 1));
	case 0xb4 ... 0xb5:
		return transfer_all(false, bits(op, 0, 8) | bits(op, 8, 1) << PD_ARM_LR);
	case 0xbc ... 0xbd:
		return transfer_all(true, bits(op, 0, 8) | bits(op, 8, 1) << PD_ARM_PC);
	case 0xd0 ... 0xdd:
		return jump(true, 4 + 2 * signed_bits(op, 8));
	case 0xde:
		return (instruction){ PD_ARM_TRAP };
	case 0xe0 ... 0xe7:
		return jump(false, 4 + 2 * signed_bits(op, 11));
	default:
		return (instruction){ PD_ARM_OTHER };
	}
}

static instruction decode_thumb_branch(uint32_t op)
{
	unsigned sign = bits(op, 26, 1);
	unsigned j1 = bits(op, 13, 1);
	unsigned j2 = bits(op, 11, 1);
	if (op & 0x4000)
		return (instruction){ PD_ARM_CALL };
	if (op & 0x1000) {
		uint32_t top = sign << 2 | (j1 == sign) << 1 | (j2 == sign);
		uint32_t distance = top << 21 | bits(op, 16, 10) << 11 | bits(op, 0, 11);
		return jump(false, 4 + 2 * signed_bits(distance, 24));
	}
	if (bits(op, 23, 3) == 7) /* Hints and barriers. */
		return (instruction){ PD_ARM_OTHER };
	uint32_t distance =
		sign << 19 | j2 << 18 | j1 << 17 | bits(op, 16, 6) << 11 | bits(op, 0, 11);
	return jump(true, 4 + 2 * signed_bits(distance, 20));
}

static instruction decode_thumb_arithmetic(uint32_t op)
{
	unsigned target = bits(op, 8, 4);
	uint32_t plain = bits(op, 26, 1) << 11 | bits(op, 12, 3) << 8 | bits(op, 0, 8);
	bool is_plain = op & 0x02000000 || plain < 0x100;
	int64_t amount = is_plain ? plain : rotate_right(0x80 | bits(op, 0, 7), plain >> 7);
	bool is_add = (op & 0xfbe00000) == 0xf1000000 || (op & 0xfbf00000) == 0xf2000000;
	bool is_sub = (op & 0xfbe00000) == 0xf1a00000 || (op & 0xfbf00000) == 0xf2a00000;
	if (target == PD_ARM_PC) /* A comparison. */
		return (instruction){ PD_ARM_OTHER };
	if ((is_add || is_sub) && (is_plain || plain >= 0x400))
		return add(target, bits(op, 16, 4), is_add ? amount : -amount);
	return clobber(target);
}

/** Here the first halfword is the high one, as the manual shows it. */
static instruction decode_long_thumb(uint32_t op)
{
	unsigned first = bits(op, 12, 4);
	bool is_load = bits(op, 20, 1);
	if (op >> 16 == 0xe92d || op >> 16 == 0xe8bd) /* push, pop */
		return transfer_all(is_load, bits(op, 0, 16));
	if (op >> 16 == 0xe96d || op >> 16 == 0xe8fd) /* strd, ldrd */
		return transfer(is_load, 1U << first | 1U << bits(op, 8, 4), 4 * bits(op, 0, 8));
	if ((op & 0xffff0f00) == 0xf84d0d00 || (op & 0xffff0f00) == 0xf85d0b00) /* str, ldr */
		return transfer(is_load, 1U << first, bits(op, 0, 8));
	if ((op & 0xffbf0e00) == 0xed2d0a00 || (op & 0xffbf0e00) == 0xecbd0a00) /* vpush, vpop */
		return transfer(is_load, 0, 4 * bits(op, 0, 8));
	if (op >> 16 == 0xf8dd)
		return (instruction){ PD_ARM_LOAD, first, .amount = bits(op, 0, 12) };
	if ((op & 0xffffffe0) == 0xe8dff000) /* tbb, tbh */
		return (instruction){ PD_ARM_SWITCH, .amount = 1 + bits(op, 4, 1) };
	if ((op & 0xff700000) == 0xf8500000) /* ldr */
		return clobber(first);
	if ((op & 0xf8008000) == 0xf0008000)
		return decode_thumb_branch(op);
	if (op >> 27 == 0x1e || op >> 25 == 0x75)
		return decode_thumb_arithmetic(op);
	return (instruction){ PD_ARM_OTHER };
}

instruction pd_decode_thumb(uint32_t halfwords)
{
	return pd_thumb_size(halfwords) == 4 ? decode_long_thumb(rotate_right(halfwords, 16))
					     : decode_short_thumb(halfwords & 0xffff);
}

instruction pd_decode_arm(uint32_t word)
{
	enum {
		ALWAYS = 0xe,
		SPECIAL = 0xf,
	};
	unsigned condition = word >> 28;
	uint32_t op = bits(word, 0, 28);
	unsigned target = bits(op, 12, 4);
	bool is_load = bits(op, 20, 1);
	if (condition == SPECIAL)
		return (instruction){ op >> 25 == 5 ? PD_ARM_CALL : PD_ARM_OTHER };
	if (op >> 24 == 0xb || op >> 4 == 0x12fff3) /* bl, blx */
		return (instruction){ PD_ARM_CALL };
	if (op >> 24 == 0xa)
		return jump(condition != ALWAYS, 8 + 4 * signed_bits(op, 24));
	if (op >> 4 == 0x12fff1) /* bx */
		return add(PD_ARM_PC, bits(op, 0, 4), 0);
	if (op >> 16 == 0x92d || op >> 16 == 0x8bd) /* push, pop */
		return transfer_all(is_load, bits(op, 0, 16));
	if (op >> 16 == 0x52d || op >> 16 == 0x49d) /* str, ldr */
		return transfer(is_load, 1U << target, bits(op, 0, 12));
	if ((op & 0xfff10f0) == 0x16d00f0 || (op & 0xfff10f0) == 0x0cd00d0) /* strd, ldrd */
		return transfer(!bits(op, 5, 1), 3U << target,
				bits(op, 8, 4) << 4 | bits(op, 0, 4));
	if ((op & 0xfbf0e00) == 0xd2d0a00 || (op & 0xfbf0e00) == 0xcbd0a00) /* vpush, vpop */
		return transfer(is_load, 0, 4 * bits(op, 0, 8));
	if (op >> 16 == 0x59d)
		return (instruction){ PD_ARM_LOAD, target, .amount = bits(op, 0, 12) };
	if ((op & 0xfff0ff0) == 0x1a00000) /* mov */
		return add(target, bits(op, 0, 4), 0);
	if (op >> 20 == 0x28 || op >> 20 == 0x24) { /* add, sub */
		int64_t amount = rotate_right(bits(op, 0, 8), 2 * bits(op, 8, 4));
		return add(target, bits(op, 16, 4), op >> 20 == 0x28 ? amount : -amount);
	}
	if (op >> 20 == 0x7f && bits(op, 4, 4) == 0xf) /* udf */
		return (instruction){ PD_ARM_TRAP };
	if (op >> 25 == 4 && is_load && bits(op, PD_ARM_PC, 1)) /* ldm */
		return clobber(PD_ARM_PC);
	/* Arithmetic and ldr. Where `tst` and its kin would set no flags lie hints, such as nop. */
	bool writes = op >> 26 == 0 ? (op & 0x1900000) != 0x1000000 : (op & 0xc500000) == 0x4100000;
	/* A switch jumps on a condition, and its default case follows. */
	if (writes && (target == PD_ARM_SP || (target == PD_ARM_PC && condition == ALWAYS)))
		return clobber(target);
	return (instruction){ PD_ARM_OTHER };
}
