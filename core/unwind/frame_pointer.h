/*
 * Frame pointers, for code without a table. While a function has not set one up, the register still
 * has a caller's, and to follow that would skip a frame. So the instructions must show that it has.
 */
#pragma once

#include "unwind/code.h"

/** Takes the frame pointer on trust. */
void pd_rule_by_frame_pointer(const struct pd_arch *arch, struct pd_rule *rule);

/** For x86 and arm64. False if the code leaves it in doubt. May fail the code's job. */
bool pd_rule_by_prologue(const struct pd_code *code, struct pd_rule *rule);

/**
 * On arm64, makes a table's rule take the return address from the link register wherever the frame
 * pointer is still or again the caller's, though the stack has it too. May fail the code's job.
 */
void pd_prefer_link_register(const struct pd_code *code, struct pd_rule *rule);
