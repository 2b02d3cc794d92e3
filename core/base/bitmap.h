/* The kernel's bitmaps, as it prints them. */
#pragma once

#include "base/out.h"

/** An array of the kernel's longs. */
struct pd_bitmap {
	struct pd_bytes data;
	size_t long_size;
	bool big_endian;
};

/** Groups of 32 bits in hex, the highest first. */
void pd_out_bitmask(struct pd_out *out, struct pd_bitmap bitmap);

/** The set bits below `end`, as a list such as 0-23,32. */
void pd_out_bit_ranges(struct pd_out *out, struct pd_bitmap bitmap, uint64_t end);
