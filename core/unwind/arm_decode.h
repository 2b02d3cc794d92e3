/* The Arm and Thumb instructions that move the stack pointer or the pc. */
#pragma once

#include "base/bytes.h"

enum {
	PD_ARM_SP = 13,
	PD_ARM_LR = 14,
	PD_ARM_PC = 15,
};

struct pd_arm_instruction {
	enum {
		PD_ARM_OTHER,
		PD_ARM_ADD,	/* target = source + amount */
		PD_ARM_CLOBBER, /* target = something else */
		PD_ARM_PUSH,	/* sp -= amount, then stores `registers` there. */
		PD_ARM_POP,	/* Loads `registers` from sp, then sp += amount. */
		PD_ARM_LOAD,	/* target = what is at sp + amount */
		PD_ARM_CALL,
		PD_ARM_JUMP, /* By `amount`, from this instruction. */
		PD_ARM_BRANCH,
		PD_ARM_SWITCH, /* By twice an entry, of `amount` bytes, in the table that follows.
				*/
		PD_ARM_TRAP,
	} kind;
	unsigned target;
	unsigned source;
	int64_t amount;
	unsigned registers;
};

/* A conditional instruction other than a branch is described as if it were always run. */

struct pd_arm_instruction pd_decode_arm(uint32_t word);

/** The first halfword is the low one. */
struct pd_arm_instruction pd_decode_thumb(uint32_t halfwords);

static inline unsigned pd_thumb_size(uint32_t halfwords)
{
	return (halfwords & 0xffff) >= 0xe800 ? 4 : 2;
}
