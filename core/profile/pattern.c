#include "profile/pattern.h"

#include <ctype.h>
#include <stdlib.h>

bool pd_pattern_is_valid(const char *pattern)
{
	for (const char *at = pattern; (at = strchr(at, '%')); at++) {
		if (!isxdigit((uint8_t)at[1]) || !isxdigit((uint8_t)at[2]))
			return false;
	}
	return true;
}

static uint8_t take_literal(const char **pattern)
{
	const char *at = (*pattern)++;
	if (*at != '%')
		return (uint8_t)*at;
	*pattern += 2;
	return (uint8_t)strtoul((char[]){ at[1], at[2], 0 }, NULL, 16);
}

/** Moves both past one part of the pattern other than a star. False if it does not match. */
static bool take_part(const char **pattern, struct pd_bytes text, size_t *at)
{
	if (!**pattern)
		return false;
	if (**pattern != '?')
		return take_literal(pattern) == text.data[(*at)++];
	++*pattern;
	do {
		++*at;
	} while (*at < text.size && (text.data[*at] & 0xc0) == 0x80);
	return true;
}

bool pd_pattern_matches(const char *pattern, struct pd_bytes text)
{
	/* After a mismatch, it is enough to let the last star take one more byte. */
	const char *after_star = NULL;
	size_t star_end = 0;
	for (size_t at = 0; at < text.size;) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = at;
		} else if (!take_part(&pattern, text, &at)) {
			if (!after_star)
				return false;
			pattern = after_star;
			at = ++star_end;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

void pd_out_literal_pattern(struct pd_out *out, struct pd_bytes text)
{
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.data[i];
		if (c && c < 0x80 && (isalnum(c) || strchr("._-+:@,[]", c)))
			pd_out_char(out, (char)c);
		else
			pd_out_printf(out, "%%%02X", c);
	}
}
