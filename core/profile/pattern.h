/* Names with wildcards: `*` and `?` are wildcards, %HH is that byte, and all else is literal. */
#pragma once

#include "base/out.h"

/** False if a % is not followed by two hex digits. */
bool pd_pattern_is_valid(const char *pattern);

/** Whether a valid pattern matches the whole text. `?` takes one UTF-8 character. */
bool pd_pattern_matches(const char *pattern, struct pd_bytes text);

/** Writes the pattern that matches only this text, and that a path or a shell takes as it is. */
void pd_out_literal_pattern(struct pd_out *out, struct pd_bytes text);
