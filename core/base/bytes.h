/* A borrowed stretch of bytes, and integers in either byte order at any alignment. */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/error.h"

struct pd_bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct pd_bytes pd_bytes_of(const char *string)
{
	return (struct pd_bytes){ (const uint8_t *)string, strlen(string) };
}

static inline bool pd_bytes_equal(struct pd_bytes a, struct pd_bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int pd_compare_bytes(struct pd_bytes a, struct pd_bytes b)
{
	size_t shared = PD_MIN(a.size, b.size);
	return (shared ? memcmp(a.data, b.data, shared) : 0)
		       ?: (a.size > b.size) - (a.size < b.size);
}

static inline bool pd_starts_with(struct pd_bytes bytes, const char *prefix)
{
	size_t size = strlen(prefix);
	return bytes.size >= size && (size == 0 || memcmp(bytes.data, prefix, size) == 0);
}

static inline bool pd_ends_with(struct pd_bytes bytes, const char *suffix)
{
	size_t size = strlen(suffix);
	return bytes.size >= size &&
	       (size == 0 || memcmp(bytes.data + bytes.size - size, suffix, size) == 0);
}

/** The text before the first NUL: padding after it may hold garbage. */
static inline struct pd_bytes pd_until_nul(struct pd_bytes bytes)
{
	if (bytes.size)
		bytes.size = strnlen((const char *)bytes.data, bytes.size);
	return bytes;
}

static inline bool pd_all_zero(struct pd_bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		if (bytes.data[i])
			return false;
	}
	return true;
}

/** Loads an unsigned integer of 1 to 8 bytes. */
PD_INLINE uint64_t pd_load(const uint8_t *at, size_t size, bool big_endian)
{
	uint64_t value = 0;
	memcpy(&value, at, size);
	return big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

PD_INLINE void pd_store(uint8_t *at, size_t size, bool big_endian, uint64_t value)
{
	value = big_endian ? htobe64(value << (64 - 8 * size)) : htole64(value);
	memcpy(at, &value, size);
}

static inline int64_t pd_sign_extend(uint64_t value, size_t size)
{
	unsigned spare = 64 - 8 * (unsigned)size;
	return (int64_t)(value << spare) >> spare;
}

/** A C bit field of a loaded 64-bit word. Big-endian compilers fill words from the top. */
static inline uint64_t pd_bit_field(uint64_t word, unsigned first, unsigned width, bool big_endian)
{
	unsigned shift = big_endian ? 64 - first - width : first;
	return word >> shift & (PD_BIT(width) - 1);
}

/** An array of 64-bit words that still lies in the capture. */
struct pd_words {
	const uint8_t *data;
	size_t count;
	bool big_endian;
};

PD_INLINE uint64_t pd_word(struct pd_words words, size_t index)
{
	return pd_load(words.data + 8 * index, 8, words.big_endian);
}
