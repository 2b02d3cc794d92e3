/*
 * Checked reading of untrusted bytes. After a failure every read gives zero or nothing, so read a
 * group of fields and check once. `what` names the field in the error.
 */
#pragma once

#include "base/bytes.h"

struct pd_cursor {
	const uint8_t *next;
	size_t left;
	uint64_t offset;      /* File offset of *next. */
	bool big_endian;      /* The file's byte order, whatever the host's. */
	struct pd_error *err; /* One per record or feature, so that damage stays local. */
};

static inline struct pd_cursor pd_cursor_over(struct pd_bytes bytes, uint64_t offset,
					      bool big_endian, struct pd_error *err)
{
	return (struct pd_cursor){ bytes.data, bytes.size, offset, big_endian, err };
}

PD_INLINE bool pd_cursor_ok(const struct pd_cursor *cur)
{
	return !pd_failed(cur->err);
}

PD_INLINE struct pd_bytes pd_read_bytes(struct pd_cursor *cur, uint64_t size, const char *what)
{
	if (size > cur->left) {
		pd_fail(cur->err, PD_TRUNCATED, cur->offset, "%s needs %" PRIu64 " bytes, %zu left",
			what, size, cur->left);
		return (struct pd_bytes){ 0 };
	}
	if (!pd_cursor_ok(cur) || !cur->next)
		return (struct pd_bytes){ 0 };
	struct pd_bytes bytes = { cur->next, size };
	cur->next += size;
	cur->left -= size;
	cur->offset += size;
	return bytes;
}

static inline struct pd_bytes pd_read_rest(struct pd_cursor *cur)
{
	return pd_read_bytes(cur, cur->left, "the rest");
}

/** Reads an unsigned integer of 1 to 8 bytes. */
PD_INLINE uint64_t pd_read_uint(struct pd_cursor *cur, size_t size, const char *what)
{
	struct pd_bytes bytes = pd_read_bytes(cur, size, what);
	return bytes.data ? pd_load(bytes.data, size, cur->big_endian) : 0;
}

PD_INLINE uint8_t pd_read_u8(struct pd_cursor *cur, const char *what)
{
	return (uint8_t)pd_read_uint(cur, 1, what);
}

PD_INLINE uint16_t pd_read_u16(struct pd_cursor *cur, const char *what)
{
	return (uint16_t)pd_read_uint(cur, 2, what);
}

PD_INLINE uint32_t pd_read_u32(struct pd_cursor *cur, const char *what)
{
	return (uint32_t)pd_read_uint(cur, 4, what);
}

PD_INLINE int32_t pd_read_s32(struct pd_cursor *cur, const char *what)
{
	return (int32_t)pd_read_u32(cur, what);
}

PD_INLINE uint64_t pd_read_u64(struct pd_cursor *cur, const char *what)
{
	return pd_read_uint(cur, 8, what);
}

/** Returns a count from the file if that many items can follow; otherwise fails and returns 0. */
PD_INLINE size_t pd_check_count(struct pd_cursor *cur, uint64_t count, size_t item_size,
				const char *what)
{
	if (count <= cur->left / item_size)
		return pd_cursor_ok(cur) ? count : 0;
	pd_fail(cur->err, PD_TRUNCATED, cur->offset,
		"%s has %" PRIu64 " entries, but only %zu bytes are left", what, count, cur->left);
	return 0;
}

PD_INLINE struct pd_words pd_read_words(struct pd_cursor *cur, uint64_t count, const char *what)
{
	struct pd_bytes bytes = pd_read_bytes(cur, 8 * pd_check_count(cur, count, 8, what), what);
	return (struct pd_words){ bytes.data, bytes.size / 8, cur->big_endian };
}

/** Splits off the next size bytes as a cursor of their own, which shares the error. */
static inline struct pd_cursor pd_read_section(struct pd_cursor *cur, uint64_t size,
					       const char *what)
{
	uint64_t offset = cur->offset;
	return pd_cursor_over(pd_read_bytes(cur, size, what), offset, cur->big_endian, cur->err);
}

/** Text in a field of fixed size. */
static inline struct pd_bytes pd_read_padded(struct pd_cursor *cur, uint64_t size, const char *what)
{
	return pd_until_nul(pd_read_bytes(cur, size, what));
}

/** perf's header string: a 32-bit length, then padded text. */
static inline struct pd_bytes pd_read_string(struct pd_cursor *cur, const char *what)
{
	return pd_read_padded(cur, pd_read_u32(cur, what), what);
}

/** Text that ends at a NUL, which is read too. */
static inline struct pd_bytes pd_read_c_string(struct pd_cursor *cur, const char *what)
{
	struct pd_bytes text = pd_until_nul((struct pd_bytes){ cur->next, cur->left });
	return pd_read_padded(cur, text.size + 1, what);
}
