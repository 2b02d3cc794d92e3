#include "etm/instruction.h"

/* Short names for the tables. */
#define PLAIN PD_INSTRUCTION_PLAIN
#define WAIT PD_INSTRUCTION_WAIT
#define BARRIER PD_INSTRUCTION_BARRIER
#define JUMP PD_INSTRUCTION_JUMP
#define CALL PD_INSTRUCTION_CALL
#define RETURN PD_INSTRUCTION_RETURN

/** The first row that matches counts; each table ends with one that matches anything. */
struct encoding {
	uint32_t mask;
	uint32_t value;
	enum pd_instruction_kind kind;
	uint64_t (*target)(uint32_t word, uint64_t pc); /* NULL for an indirect branch. */
};

static uint64_t field(uint32_t word, unsigned first, unsigned width)
{
	return pd_bit_field(word, first, width, false);
}

static uint64_t extend(uint64_t value, unsigned width)
{
	return (value ^ PD_BIT(width - 1)) - PD_BIT(width - 1);
}

static uint64_t a64_imm26(uint32_t word, uint64_t pc)
{
	return pc + 4 * extend(field(word, 0, 26), 26);
}

static uint64_t a64_imm19(uint32_t word, uint64_t pc)
{
	return pc + 4 * extend(field(word, 5, 19), 19);
}

static uint64_t a64_imm14(uint32_t word, uint64_t pc)
{
	return pc + 4 * extend(field(word, 5, 14), 14);
}

static uint64_t a64_imm9(uint32_t word, uint64_t pc)
{
	return pc + 4 * extend(field(word, 5, 9), 9);
}

static const struct encoding a64[] = {
	{ 0x1c000000, 0x10000000, PLAIN },	     /* Arithmetic with an immediate, for speed. */
	{ 0x08000000, 0x08000000, PLAIN },	     /* Loads, stores and other arithmetic. */
	{ 0xfc000000, 0x14000000, JUMP, a64_imm26 }, /* B */
	{ 0xfc000000, 0x94000000, CALL, a64_imm26 }, /* BL */
	{ 0xff000000, 0x54000000, JUMP, a64_imm19 }, /* B.cond, BC.cond */
	{ 0x7e000000, 0x34000000, JUMP, a64_imm19 }, /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, JUMP, a64_imm14 }, /* TBZ, TBNZ */
	{ 0x7e000000, 0x74000000, JUMP, a64_imm9 },  /* CB<cc>, CBB<cc>, CBH<cc> */
	{ 0xfefff000, 0xd61f0000, JUMP },	     /* BR, and with pointer authentication */
	{ 0xfefff000, 0xd63f0000, CALL },	     /* BLR, likewise */
	{ 0xfffff000, 0xd65f0000, RETURN },	     /* RET, likewise */
	{ 0xfffff000, 0xd69f0000, RETURN },	     /* ERET, likewise */
	{ 0xffc0001f, 0x5500001f, RETURN },	     /* RETAASPPC, RETABSPPC */
	{ 0xfffff0ff, 0xd50330df, BARRIER },	     /* ISB */
	{ 0xffffffe0, 0xd5233060, BARRIER },	     /* TSTART */
	{ 0xffffffdf, 0xd503205f, WAIT },	     /* WFE, WFI */
	{ 0xffffffc0, 0xd5031000, WAIT },	     /* WFET, WFIT */
	{ 0 },
};

static uint64_t a32_imm24(uint32_t word, uint64_t pc)
{
	return pc + 8 + 4 * extend(field(word, 0, 24), 24);
}

static uint64_t a32_to_t32(uint32_t word, uint64_t pc)
{
	return a32_imm24(word, pc) + 2 * field(word, 24, 1) + 1;
}

static const struct encoding a32[] = {
	{ 0xfe000000, 0xfa000000, CALL, a32_to_t32 }, /* BLX label */
	{ 0xfe500000, 0xf8100000, RETURN },	      /* RFE */
	{ 0xfffffff0, 0xf57ff060, BARRIER },	      /* ISB */
	{ 0xf0000000, 0xf0000000, PLAIN },	      /* The rest that has no condition. */
	{ 0x0f000000, 0x0a000000, JUMP, a32_imm24 },  /* B */
	{ 0x0f000000, 0x0b000000, CALL, a32_imm24 },  /* BL */
	{ 0x0ff000ff, 0x0120001e, RETURN },	      /* BX lr */
	{ 0x0ff000f0, 0x01200010, JUMP },	      /* BX */
	{ 0x0ff000f0, 0x01200020, JUMP },	      /* BXJ */
	{ 0x0ff000f0, 0x01200030, CALL },	      /* BLX register */
	{ 0x0fffffff, 0x0160006e, RETURN },	      /* ERET */
	{ 0x0e1f8000, 0x081d8000, RETURN },	      /* LDM sp, {..., pc} */
	{ 0x0e108000, 0x08108000, JUMP },	      /* LDM */
	{ 0x0ffff000, 0x049df000, RETURN },	      /* LDR pc, [sp], #n */
	{ 0x0e50f000, 0x0410f000, JUMP },	      /* LDR pc, with an immediate */
	{ 0x0e50f010, 0x0610f000, JUMP },	      /* LDR pc, with a register */
	{ 0x0fffffff, 0x01a0f00e, RETURN },	      /* MOV pc, lr */
	{ 0x0ffffffe, 0x0320f002, WAIT },	      /* WFE, WFI */
	{ 0x0fff0fff, 0x0e070f95, BARRIER },	      /* ISB by way of CP15 */
	{ 0x0d800000, 0x01000000, PLAIN }, /* Comparisons, hints, MSR: they set no register. */
	{ 0x0e000090, 0x00000090, PLAIN }, /* Multiplications, exclusive stores. */
	{ 0x0c00f000, 0x0000f000, JUMP },  /* Arithmetic that sets pc. */
	{ 0 },
};

/* A T32 word has the first halfword on top, whether or not a second one belongs to it. */

static uint64_t t32_imm8(uint32_t word, uint64_t pc)
{
	return pc + 4 + 2 * extend(field(word, 16, 8), 8);
}

static uint64_t t32_imm11(uint32_t word, uint64_t pc)
{
	return pc + 4 + 2 * extend(field(word, 16, 11), 11);
}

static uint64_t t32_compare(uint32_t word, uint64_t pc)
{
	return pc + 4 + 2 * (field(word, 25, 1) << 5 | field(word, 19, 5));
}

static uint64_t t32_imm20(uint32_t word, uint64_t pc)
{
	uint64_t top = field(word, 26, 1) << 2 | field(word, 11, 1) << 1 | field(word, 13, 1);
	return pc + 4 + 2 * extend(top << 17 | field(word, 16, 6) << 11 | field(word, 0, 11), 20);
}

static uint64_t t32_imm24(uint32_t word, uint64_t pc)
{
	uint64_t sign = field(word, 26, 1);
	uint64_t top =
		sign << 2 | ((field(word, 13, 1) << 1 | field(word, 11, 1)) ^ (sign ? 0 : 3));
	return pc + 4 + 2 * extend(top << 21 | field(word, 16, 10) << 11 | field(word, 0, 11), 24);
}

static uint64_t t32_to_a32(uint32_t word, uint64_t pc)
{
	return t32_imm24(word, pc & ~UINT64_C(3));
}

static const struct encoding t32_narrow[] = {
	{ 0xfe000000, 0xde000000, PLAIN },	       /* UDF, SVC */
	{ 0xf0000000, 0xd0000000, JUMP, t32_imm8 },    /* B<cond> */
	{ 0xf8000000, 0xe0000000, JUMP, t32_imm11 },   /* B */
	{ 0xf5000000, 0xb1000000, JUMP, t32_compare }, /* CBZ, CBNZ */
	{ 0xfff80000, 0x47700000, RETURN },	       /* BX lr */
	{ 0xff800000, 0x47000000, JUMP },	       /* BX */
	{ 0xff800000, 0x47800000, CALL },	       /* BLX register */
	{ 0xff000000, 0xbd000000, RETURN },	       /* POP {..., pc} */
	{ 0xffff0000, 0x46f70000, RETURN },	       /* MOV pc, lr */
	{ 0xfd870000, 0x44870000, JUMP },	       /* ADD pc, MOV pc */
	{ 0xffef0000, 0xbf200000, WAIT },	       /* WFE, WFI */
	{ 0 },
};

static const struct encoding t32_wide[] = {
	{ 0xf800d000, 0xf0009000, JUMP, t32_imm24 },  /* B */
	{ 0xf800d000, 0xf000d000, CALL, t32_imm24 },  /* BL */
	{ 0xf800d001, 0xf000c000, CALL, t32_to_a32 }, /* BLX label */
	{ 0xfff0d000, 0xf3c08000, JUMP },	      /* BXJ */
	{ 0xfff0d000, 0xf3d08000, RETURN },	      /* ERET, SUBS pc, lr */
	{ 0xfffffff0, 0xf3bf8f60, BARRIER },	      /* ISB */
	{ 0xfffffffe, 0xf3af8002, WAIT },	      /* WFE, WFI */
	{ 0xfb80d000, 0xf3808000, PLAIN },	      /* The rest with the condition 111x. */
	{ 0xf800d000, 0xf0008000, JUMP, t32_imm20 },  /* B<cond> */
	{ 0xfff0ffe0, 0xe8d0f000, JUMP },	      /* TBB, TBH */
	{ 0xffd00000, 0xe8100000, RETURN },	      /* RFEDB */
	{ 0xffd00000, 0xe9900000, RETURN },	      /* RFEIA */
	{ 0xffff8000, 0xe8bd8000, RETURN },	      /* POP {..., pc} */
	{ 0xfe508000, 0xe8108000, JUMP },	      /* LDM */
	{ 0xffffff00, 0xf85dfb00, RETURN },	      /* LDR pc, [sp], #n */
	{ 0xff70f000, 0xf850f000, JUMP },	      /* LDR pc */
	{ 0xffff0fff, 0xee070f95, BARRIER },	      /* ISB by way of CP15 */
	{ 0 },
};

struct pd_instruction pd_decode_instruction(struct pd_bytes code, uint64_t pc, bool is_64_bit)
{
	struct pd_instruction instruction = { .size = 4 };
	const struct encoding *row = is_64_bit ? a64 : a32;
	uint32_t word = 0;
	if (code.size >= 4)
		word = (uint32_t)pd_load(code.data, 4, false);
	else if (code.size >= 2)
		word = (uint32_t)pd_load(code.data, 2, false);
	if (pc & 1) {
		word = word << 16 | word >> 16;
		instruction.size = word >= 0xe8000000 ? 4 : 2;
		row = instruction.size == 4 ? t32_wide : t32_narrow;
	}
	if (code.size < instruction.size)
		return (struct pd_instruction){ 0 };
	while ((word & row->mask) != row->value)
		row++;
	instruction.kind = row->kind;
	instruction.indirect = row->kind >= JUMP && !row->target;
	if (row->target)
		instruction.target = row->target(word, pc) & (is_64_bit ? UINT64_MAX : UINT32_MAX);
	return instruction;
}
