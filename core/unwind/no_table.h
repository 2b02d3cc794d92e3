/* Rules for code that no table covers: by convention, and by what its instructions show. */
#pragma once

#include "unwind/code.h"

void pd_rule_by_frame_pointer(const struct pd_arch *arch, struct pd_rule *rule);

/* These may fail the code's job. */

/** False unless the code is arm64's signal trampoline, whose table is missing or misleading. */
bool pd_rule_for_sigreturn(const struct pd_code *code, struct pd_rule *rule);

void pd_rule_without_binary(const struct pd_code *code, struct pd_rule *rule);
void pd_rule_without_table(const struct pd_code *code, struct pd_rule *rule);
