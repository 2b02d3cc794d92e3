/* The numbers of DWARF and of unwind tables: seven bits to a byte, the lowest first. */
#pragma once

#include "base/cursor.h"

PD_INLINE uint64_t pd_read_uleb128(struct pd_cursor *cur, const char *what)
{
	uint64_t value = 0;
	uint8_t byte = 0x80;
	for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = pd_read_u8(cur, what);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}

PD_INLINE int64_t pd_read_sleb128(struct pd_cursor *cur, const char *what)
{
	size_t left = cur->left;
	uint64_t value = pd_read_uleb128(cur, what);
	size_t bits = 7 * (left - cur->left);
	bool is_negative = bits > 0 && bits < 64 && value >> (bits - 1);
	return (int64_t)(is_negative ? value | UINT64_MAX << bits : value);
}
