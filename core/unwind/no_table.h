/* Rules for code that no table covers: by convention, and by what its instructions show. */
#pragma once

#include "unwind/code.h"

/** The rule may be one that stops. May fail the code's job. */
void pd_rule_without_table(const struct pd_code *code, struct pd_rule *rule);
