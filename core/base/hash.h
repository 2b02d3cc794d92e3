/* A salted hash of 64-bit words, strong enough to stand for them with no comparison. */
#pragma once

#include "base/map.h"

/** Every bit of the result depends on every bit of both. */
PD_INLINE uint64_t pd_fold_product(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	/* Two products: given one for both halves, GCC spills it to the stack. */
	return a * b ^ (uint64_t)((unsigned __int128)a * b >> 64);
#else
	return pd_mix(pd_mix(pd_mix(pd_mix(a)) ^ b));
#endif
}

/** Unpredictable, so that no capture can be crafted to collide. */
struct pd_salt {
	uint64_t left;
	uint64_t right;
};

PD_INLINE struct pd_salt pd_salt_from(const void *address)
{
	return (struct pd_salt){ pd_mix((uintptr_t)address), pd_mix(pd_mix((uintptr_t)address)) };
}

/** Hashes two words, and moves the salt on. The hash of a row is the sum of those of its pairs. */
PD_INLINE uint64_t pd_hash_pair(uint64_t first, uint64_t second, struct pd_salt *salt)
{
	salt->left += UINT64_C(0xd1342543de82ef95);
	salt->right += UINT64_C(0xa0761d6478bd642f);
	return pd_fold_product(first ^ salt->left, second ^ salt->right);
}

/** Unlike in pd_hash(), the multiplications overlap. It does not tell a row's length. */
PD_INLINE uint64_t pd_hash_words(const uint8_t *words, size_t count, struct pd_salt salt)
{
	if (count == 0)
		return 0;
	/* Hashing the last word on its own is cheaper than a branch on an odd count. */
	const uint8_t *last = words + 8 * (count - 1);
	uint64_t sum = pd_hash_pair(pd_load(last, 8, false), 0, &salt);
	for (; words < last; words += 16)
		sum += pd_hash_pair(pd_load(words, 8, false), pd_load(words + 8, 8, false), &salt);
	return sum;
}
