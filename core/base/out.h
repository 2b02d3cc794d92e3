/*
 * Where text goes. The same calls either write it or only count it, so a view is measured by the
 * code that renders it, without formatting anything. No call fails: check `failed` at the end.
 */
#pragma once

#include "base/bytes.h"
#include "base/cpu.h"

/** Starts zeroed, or with only `counting` set. */
struct pd_out {
	char *data;
	size_t size;
	size_t capacity;
	size_t limit; /* Unless it is 0, memory counts as having run out once the size would pass
			 it. */
	bool counting;
	bool failed; /* Memory ran out, and the rest was only counted. */
};

/** What a writer may scribble past the bytes that it asked room for. */
enum {
	PD_OUT_SLACK = 32
};

char *pd_out_grow(struct pd_out *out, size_t size);

/** Room for size bytes, or NULL when counting. Either way, add what is used to out->size. */
PD_INLINE char *pd_out_room(struct pd_out *out, size_t size)
{
	if (out->counting)
		return NULL;
	if (__builtin_expect(out->size + size + PD_OUT_SLACK > out->capacity, 0))
		return pd_out_grow(out, size);
	return out->data + out->size;
}

/** Claims memory that is soon to be written: the core that sent its last text still holds it. */
PD_INLINE void pd_out_prefetch(const char *at)
{
#ifdef PD_X86
	__asm__("prefetchw 1024(%0)" : : "r"(at));
#endif
}

PD_INLINE void pd_out_write(struct pd_out *out, const void *data, size_t size)
{
	char *at = pd_out_room(out, size);
	if (at && size)
		memcpy(at, data, size);
	out->size += size;
}

PD_INLINE void pd_out_char(struct pd_out *out, char c)
{
	pd_out_write(out, &c, 1);
}

/** Our own text. What comes from a capture goes through base/escape.h. */
PD_INLINE void pd_out_string(struct pd_out *out, const char *string)
{
	pd_out_write(out, string, strlen(string));
}

void pd_out_repeat(struct pd_out *out, char c, size_t count);

/** For views that are small; the rest format without printf. */
__attribute__((format(printf, 2, 3))) void pd_out_printf(struct pd_out *out, const char *format,
							 ...);

/** Two hex digits for each byte. */
void pd_out_hex_bytes(struct pd_out *out, struct pd_bytes bytes);

/** A time since 1970 as 2024-03-28T00:45:12.640913120Z. */
void pd_out_wall_time(struct pd_out *out, uint64_t nanoseconds);

void pd_out_deinit(struct pd_out *out);
