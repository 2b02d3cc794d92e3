/* Numbers that line up, and shares of a whole, without printf and whatever the locale. */
#pragma once

#include "base/number.h"

/** Spaces before a text of some size that is to fill a width, which is at most PD_OUT_SLACK. */
PD_INLINE void pd_pad(struct pd_out *out, size_t size, size_t width)
{
	char *at = pd_out_room(out, 0);
	if (at)
		memset(at, ' ', PD_OUT_SLACK);
	out->size += size < width ? width - size : 0;
}

PD_INLINE void pd_out_padded_uint(struct pd_out *out, uint64_t value, size_t width)
{
	size_t length = pd_decimal_length(value);
	pd_pad(out, length, width);
	pd_out_digits(out, value, length);
}

/** `part` of `whole` as a percentage with 1 to 8 decimals, padded to a width, and then `%`. */
static inline void pd_out_percent(struct pd_out *out, uint64_t part, uint64_t whole,
				  size_t decimals, size_t width)
{
	uint64_t unit = pd_powers_of_ten[decimals];
	double share = whole ? PD_MIN((double)part / (double)whole, 1.0) : 0;
	uint64_t scaled = (uint64_t)__builtin_llround(share * 100 * (double)unit);
	pd_pad(out, pd_decimal_length(scaled / unit) + 1 + decimals, width);
	pd_out_uint(out, scaled / unit);
	pd_out_char(out, '.');
	pd_out_digits(out, scaled % unit, decimals);
	pd_out_char(out, '%');
}
