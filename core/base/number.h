/* Numbers as text, without printf and without a branch per digit. */
#pragma once

#include "base/out.h"

#ifdef PD_X86
#include <emmintrin.h>
#endif

static const uint64_t pd_powers_of_ten[20] = {
	1U,
	10U,
	100U,
	1000U,
	10000U,
	100000U,
	1000000U,
	10000000U,
	100000000U,
	1000000000U,
	10000000000U,
	100000000000U,
	1000000000000U,
	10000000000000U,
	100000000000000U,
	1000000000000000U,
	10000000000000000U,
	100000000000000000U,
	1000000000000000000U,
	10000000000000000000U,
};

extern const uint8_t pd_four_digits[10000][4];

/** The number of the highest set bit; 0 for 0. */
PD_INLINE size_t pd_top_bit(uint64_t value)
{
#if defined(PD_X86) && !defined(__LZCNT__)
	/*
	 * The compiler would use BSR, which is slow on AMD. A CPU that lacks LZCNT runs it as BSR,
	 * which counts from the other end; its answer for 1 is what turns either into the same.
	 */
	uint64_t counted;
	uint64_t counted_for_one;
	__asm__("lzcnt %0, %0" : "=r"(counted) : "0"(value | 1) : "cc");
	__asm__("lzcnt %0, %0" : "=r"(counted_for_one) : "0"(UINT64_C(1)) : "cc");
	return counted ^ counted_for_one;
#else
	return (size_t)(63 - __builtin_clzll(value | 1));
#endif
}

PD_INLINE size_t pd_hex_length(uint64_t value)
{
	return pd_top_bit(value) / 4 + 1;
}

PD_INLINE size_t pd_decimal_length(uint64_t value)
{
	/* 1233 / 4096 is just below log10(2), so the guess is right or one too small. */
	size_t guess = (pd_top_bit(value) + 1) * 1233 >> 12;
	return guess + ((value | 1) >= pd_powers_of_ten[guess]);
}

/** Eight hex digits, the first in the top byte. */
PD_INLINE uint64_t pd_spread_hex(uint32_t value)
{
	uint64_t x = value;
	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
	uint64_t letters = (x + 0x0606060606060606) >> 4 & 0x0101010101010101;
	return x + 0x3030303030303030 + letters * ('a' - '0' - 10);
}

PD_INLINE void pd_format_hex16_portable(char *at, uint64_t value)
{
	pd_store((uint8_t *)at, 8, true, pd_spread_hex((uint32_t)(value >> 32)));
	pd_store((uint8_t *)at + 8, 8, true, pd_spread_hex((uint32_t)value));
}

/** All sixteen hex digits. */
PD_INLINE void pd_format_hex16(char *at, uint64_t value)
{
#ifdef PD_X86
	__m128i bytes = _mm_set_epi64x(0, (long long)htobe64(value));
	__m128i pairs = _mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes);
	__m128i digits = _mm_and_si128(pairs, _mm_set1_epi8(0xf));
	__m128i letters = _mm_cmpgt_epi8(digits, _mm_set1_epi8(9));
	digits = _mm_add_epi8(digits, _mm_and_si128(letters, _mm_set1_epi8('a' - '0' - 10)));
	_mm_storeu_si128((__m128i *)at, _mm_add_epi8(digits, _mm_set1_epi8('0')));
#else
	pd_format_hex16_portable(at, value);
#endif
}

/** The last `length` hex digits, 1 to 16. Scribbles on 16 bytes. */
PD_INLINE void pd_format_hex(char *at, uint64_t value, size_t length)
{
	pd_format_hex16(at, value << (64 - 4 * length));
}

/** The eight digits of a value below 10^8, the first in the lowest byte. */
PD_INLINE uint64_t pd_eight_digits(uint32_t value)
{
	uint64_t high = pd_load(pd_four_digits[value / 10000], 4, false);
	uint64_t low = pd_load(pd_four_digits[value % 10000], 4, false);
	return high | low << 32;
}

/** How many bits of so many digits are leading zeros; the last digit never is one. */
PD_INLINE unsigned pd_leading_zero_bits(uint64_t digits, size_t count)
{
	return (unsigned)__builtin_ctzll((digits & 0x0f0f0f0f0f0f0f0f) | PD_BIT(8 * count - 8)) &
	       56;
}

/** The last `length` decimal digits, 1 to 8, of a value below 10^8. Scribbles on 8 bytes. */
PD_INLINE void pd_format_decimal8(char *at, uint32_t value, size_t length)
{
	pd_store((uint8_t *)at, 8, false, pd_eight_digits(value) >> (64 - 8 * length));
}

/** A value that fits in `length` digits, 1 to 20, with leading zeros. Scribbles on 7 more bytes. */
PD_INLINE void pd_format_decimal(char *at, uint64_t value, size_t length)
{
	const uint64_t group = 100000000;
	if (length > 16) {
		pd_format_decimal8(at, (uint32_t)(value / (group * group)), length - 16);
		at += length - 16;
		value %= group * group;
		length = 16;
	}
	if (length > 8) {
		pd_format_decimal8(at, (uint32_t)(value / group), length - 8);
		at += length - 8;
		value %= group;
		length = 8;
	}
	pd_format_decimal8(at, (uint32_t)value, length);
}

PD_INLINE size_t pd_format_trimmed(char *at, uint64_t digits, size_t count)
{
	unsigned zero_bits = pd_leading_zero_bits(digits, count);
	pd_store((uint8_t *)at, 8, false, digits >> zero_bits);
	return count - zero_bits / 8;
}

/** A number in as few digits as it needs, and how many those are. Scribbles on 7 more bytes. */
PD_INLINE size_t pd_format_uint(char *at, uint64_t value)
{
	const uint64_t group = 100000000;
	if (value < 10000)
		return pd_format_trimmed(at, pd_load(pd_four_digits[value], 4, false), 4);
	if (value < group)
		return pd_format_trimmed(at, pd_eight_digits((uint32_t)value), 8);
	if (value >= group * group) {
		pd_format_decimal(at, value, pd_decimal_length(value));
		return pd_decimal_length(value);
	}
	size_t length = pd_format_trimmed(at, pd_eight_digits((uint32_t)(value / group)), 8);
	pd_format_decimal8(at + length, (uint32_t)(value % group), 8);
	return length + 8;
}

/** A value that fits in `length` digits, with leading zeros. */
PD_INLINE void pd_out_digits(struct pd_out *out, uint64_t value, size_t length)
{
	char *at = pd_out_room(out, 20);
	if (at)
		pd_format_decimal(at, value, length);
	out->size += length;
}

PD_INLINE void pd_out_uint(struct pd_out *out, uint64_t value)
{
	char *at = pd_out_room(out, 20);
	out->size += at ? pd_format_uint(at, value) : pd_decimal_length(value);
}

PD_INLINE void pd_out_int(struct pd_out *out, int64_t value)
{
	if (value < 0)
		pd_out_char(out, '-');
	pd_out_uint(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/** Hex digits, with no 0x. */
PD_INLINE void pd_out_hex(struct pd_out *out, uint64_t value)
{
	size_t length = pd_hex_length(value);
	char *at = pd_out_room(out, 16);
	if (at)
		pd_format_hex(at, value, length);
	out->size += length;
}
