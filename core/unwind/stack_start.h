/* Functions that start a stack or switch to another, though their tables do not say so. */
#pragma once

#include "unwind/code.h"

/** False unless the site is in such a function. The rule is one that stops. */
bool pd_rule_at_stack_start(const struct pd_code *code, struct pd_rule *rule);
