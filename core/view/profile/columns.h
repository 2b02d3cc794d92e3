/* Numbers that line up, and shares of a whole, without printf and whatever the locale. */
#pragma once

#include "base/run.h"

/** Spaces before a text of some size that is to fill a width, which is at most PD_OUT_SLACK. */
PD_INLINE void pd_pad(struct pd_out *out, size_t size, size_t width)
{
	char *at = pd_out_room(out, 0);
	if (at)
		memset(at, ' ', PD_OUT_SLACK);
	out->size += size < width ? width - size : 0;
}

/** A number after enough of `filler`, a space or a zero, to fill a width of 16 or less. */
PD_INLINE void pd_run_filled(struct pd_run *run, uint64_t value, char filler, size_t width)
{
	size_t last = PD_MIN(width, 8);
	bool fits = value < pd_powers_of_ten[last];
	size_t length = fits ? last : pd_decimal_length(value);
	size_t size = PD_MAX(length, width);
	run->size += size;
	if (!run->start)
		return;
	char *end = run->start + run->size;
	if (width > length)
		memset(end - size, filler, 16);
	if (!fits) {
		pd_format_uint(end - length, value);
		return;
	}
	uint64_t digits = pd_eight_digits((uint32_t)value);
	uint64_t zeros = PD_BIT(pd_leading_zero_bits(digits, 8)) - 1;
	digits -= zeros & UINT64_C(0x0101010101010101) * (uint8_t)('0' - filler);
	pd_store((uint8_t *)end - last, 8, false, digits >> (64 - 8 * last));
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

/** The columns `share%` and `weight`, each with a tab after it. */
static inline void pd_out_weight_columns(struct pd_out *out, uint64_t weight, uint64_t whole)
{
	pd_out_percent(out, weight, whole, 2, 0);
	pd_out_char(out, '\t');
	pd_out_uint(out, weight);
	pd_out_char(out, '\t');
}
