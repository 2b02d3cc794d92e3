/*
 * Rules for 32-bit Arm where .ARM.exidx gives none: it holds only at calls, while a sample can stop
 * in a prologue or an epilogue, and C code often has no entry. So this follows the code from the
 * site on, noting what it does to the stack, until it returns or makes a call that has an entry.
 */
#pragma once

#include "unwind/code.h"

/** False if the code does not tell. May fail the code's job. */
bool pd_rule_from_arm_code(const struct pd_code *code, struct pd_rule *rule);
