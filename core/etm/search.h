/* Finds the item that a running count falls in. */
#pragma once

#include <stddef.h>

#include "base/bytes.h"

/** The last item whose 64-bit member is at most the value. The first one's must be. */
#define pd_last_at_most(vector, member, value)                                                     \
	((vector)->items + pd_index_at_most(&(vector)->items->member, sizeof(*(vector)->items),    \
					    (vector)->count, (value)))

static inline size_t pd_index_at_most(const uint64_t *first, size_t stride, size_t count,
				      uint64_t value)
{
	size_t low = 0;
	while (count > 1) {
		size_t half = count / 2;
		if (first[(low + half) * (stride / sizeof(*first))] <= value)
			low += half;
		count -= half;
	}
	return low;
}
