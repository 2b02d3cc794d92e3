#include "stacks/row_hash.h"

#include "base/cpu.h"

void pd_row_key_init(struct pd_row_key *key)
{
	key->salt = pd_salt_from(key);
	for (size_t i = 0; i < PD_WORDS_AT_ONCE; i++) {
		key->words[0][i] = pd_hash_pair(0, 0, &key->salt);
		key->words[1][i] = pd_hash_pair(0, 0, &key->salt);
	}
}

void pd_hash_rows_portable(const struct pd_row_key *key, const struct pd_words *rows, size_t count,
			   uint64_t *hashes)
{
	for (size_t i = 0; i < count; i++)
		hashes[i] = pd_hash_words(rows[i].data, rows[i].count, key->salt);
}

#ifdef PD_X86
#include <immintrin.h>

/**
 * A step of the NH hash: the product of each word's halves, after a key has been added to them. Two
 * rows have the same sum under one key in 2^32, so each is summed under two.
 */
PD_WIDE PD_INLINE __m256i add_products(__m256i sums, __m256i words, const uint64_t *key)
{
	__m256i halves = _mm256_add_epi32(words, _mm256_loadu_si256((const __m256i *)key));
	return _mm256_add_epi64(sums, _mm256_mul_epu32(halves, _mm256_srli_epi64(halves, 32)));
}

/** Hashes PD_WORDS_AT_ONCE words, of which those past `count` are not read and count as 0. */
PD_WIDE PD_INLINE uint64_t hash_stretch(const struct pd_row_key *key, const uint8_t *data,
					size_t count, struct pd_salt *salt)
{
	__m256i limit = _mm256_set1_epi64x((long long)count);
	__m256i first = _mm256_setzero_si256();
	__m256i second = _mm256_setzero_si256();
	for (long long at = 0; at < PD_WORDS_AT_ONCE; at += 4) {
		__m256i places = _mm256_setr_epi64x(at, at + 1, at + 2, at + 3);
		__m256i words = _mm256_maskload_epi64((const long long *)(data + 8 * at),
						      _mm256_cmpgt_epi64(limit, places));
		first = add_products(first, words, &key->words[0][at]);
		second = add_products(second, words, &key->words[1][at]);
	}
	__m256i pairs = _mm256_add_epi64(_mm256_unpacklo_epi64(first, second),
					 _mm256_unpackhi_epi64(first, second));
	__m128i sums =
		_mm_add_epi64(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));
	return pd_hash_pair((uint64_t)_mm_cvtsi128_si64(sums), (uint64_t)_mm_extract_epi64(sums, 1),
			    salt);
}

PD_WIDE static void hash_rows_wide(const struct pd_row_key *key, const struct pd_words *rows,
				   size_t count, uint64_t *hashes)
{
	for (size_t i = 0; i < count; i++) {
		struct pd_salt salt = key->salt;
		/* With the sum in a variable, GCC would copy the key to the stack for each row. */
		hashes[i] = 0;
		for (size_t at = 0; at < rows[i].count; at += PD_WORDS_AT_ONCE)
			hashes[i] +=
				hash_stretch(key, rows[i].data + 8 * at, rows[i].count - at, &salt);
	}
}
#endif

void pd_hash_rows(const struct pd_row_key *key, const struct pd_words *rows, size_t count,
		  uint64_t *hashes)
{
#ifdef PD_X86
	if (pd_cpu_is_wide()) {
		hash_rows_wide(key, rows, count, hashes);
		return;
	}
#endif
	pd_hash_rows_portable(key, rows, count, hashes);
}
