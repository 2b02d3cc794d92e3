/* A hash for rows of 64-bit words, which is all that tells some rows apart. */
#pragma once

#include "base/map.h"

/** Every bit of the result depends on every bit of both. */
PD_INLINE uint64_t pd_fold_product(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	unsigned __int128 product = (unsigned __int128)a * b;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
	return pd_mix(pd_mix(pd_mix(pd_mix(a)) ^ b));
#endif
}

/** Unlike in pd_hash(), the multiplications overlap. A capture must not be able to know the salt.
 */
PD_INLINE uint64_t pd_hash_words(const uint8_t *words, size_t count, uint64_t salt)
{
	uint64_t left = pd_mix(salt);
	uint64_t right = pd_mix(left);
	uint64_t sum = right;
	for (size_t i = 0; i < count; i += 2) {
		/* An odd word out pairs with itself. */
		uint64_t first = pd_load(words + 8 * i, 8, false);
		uint64_t second = pd_load(words + 8 * PD_MIN(i + 1, count - 1), 8, false);
		left += UINT64_C(0xd1342543de82ef95);
		right += UINT64_C(0xa0761d6478bd642f);
		sum += pd_fold_product(first ^ left, second ^ right);
	}
	return sum;
}
