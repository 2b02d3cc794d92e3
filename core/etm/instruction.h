/* As much of A64, A32 and T32 as a trace needs: what has an atom, and where it goes. */
#pragma once

#include "base/bytes.h"

enum pd_instruction_kind {
	PD_INSTRUCTION_PLAIN, /* Has no atom. */
	PD_INSTRUCTION_WAIT,  /* WFI and its kin, which have one on some trace units. */
	PD_INSTRUCTION_BARRIER,
	PD_INSTRUCTION_JUMP,
	PD_INSTRUCTION_CALL,
	PD_INSTRUCTION_RETURN,
};

struct pd_instruction {
	enum pd_instruction_kind kind;
	bool indirect;
	uint8_t size;	 /* 0 if the code ends inside it. */
	uint64_t target; /* Of a direct branch. */
};

/** Bit 0 of `pc`, and of the target, marks T32. Code is little-endian on any Armv7 or later. */
struct pd_instruction pd_decode_instruction(struct pd_bytes code, uint64_t pc, bool is_64_bit);
