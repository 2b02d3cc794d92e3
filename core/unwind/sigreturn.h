/* The code that signal handlers return to. Some C libraries and kernels give it no table. */
#pragma once

#include "unwind/code.h"

/** False unless the site is in such a trampoline. May fail the code's job. */
bool pd_rule_for_sigreturn(const struct pd_code *code, struct pd_rule *rule);
