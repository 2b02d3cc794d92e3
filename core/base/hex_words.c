#include "base/hex_words.h"

#include "base/number.h"

size_t pd_join_hex_words_portable(char *start, struct pd_words words, const char joint[8],
				  size_t joint_size)
{
	size_t size = 0;
	for (size_t i = 0; i < words.count; i++) {
		uint64_t word = pd_word(words, i);
		size_t length = pd_hex_length(word);
		if (start) {
			pd_format_hex(start + size, word, length);
			memcpy(start + size + length, joint, 8);
		}
		size += length + joint_size;
	}
	return size;
}

#ifdef PD_X86
#include <immintrin.h>

PD_WIDE PD_INLINE size_t leading_zero_digits(const uint8_t *word)
{
	return _lzcnt_u64(pd_load(word, 8, false) | 1) / 4;
}

PD_WIDE static size_t count_wide(struct pd_words words, size_t joint_size)
{
	size_t size = words.count * (16 + joint_size);
	for (size_t i = 0; i < words.count; i++)
		size -= leading_zero_digits(words.data + 8 * i);
	return size;
}

PD_WIDE static size_t write_wide(char *start, struct pd_words words, const char joint[8],
				 size_t joint_size)
{
	/* From place n on, this puts a little-endian word's digits in order, without the first n.
	 */
	static const uint8_t order[32] = { 14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1 };
	const __m128i alphabet = _mm_loadu_si128((const __m128i *)"0123456789abcdef");
	uint64_t joint_bytes = pd_load((const uint8_t *)joint, 8, false);
	char *at = start;
	for (const uint8_t *word = words.data; word < words.data + 8 * words.count; word += 8) {
		size_t zeros = leading_zero_digits(word);
		/* Each byte becomes two: its high half, then its low half. */
		__m128i bytes = _mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)word));
		__m128i halves = _mm_srli_epi16(_mm_or_si128(bytes, _mm_slli_epi16(bytes, 12)), 4);
		halves = _mm_shuffle_epi8(halves, _mm_loadu_si128((const __m128i *)&order[zeros]));
		_mm_storeu_si128((__m128i *)at, _mm_shuffle_epi8(alphabet, halves));
		pd_out_prefetch(at);
		at -= zeros;
		memcpy(at + 16, &joint_bytes, 8);
		at += 16 + joint_size;
	}
	return (size_t)(at - start);
}
#endif

size_t pd_join_hex_words(char *start, struct pd_words words, const char joint[8], size_t joint_size)
{
#ifdef PD_X86
	if (pd_cpu_is_wide() && !words.big_endian)
		return start ? write_wide(start, words, joint, joint_size)
			     : count_wide(words, joint_size);
#endif
	return pd_join_hex_words_portable(start, words, joint, joint_size);
}
