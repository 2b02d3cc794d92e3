/*
 * A run of short fields for a sink, for the lines that are written by the million. It asks for room
 * once and keeps its place in registers. It serves logfmt and JSON, outside objects and lists, and
 * nothing else may use the sink until it has ended.
 */
#pragma once

#include "base/sink.h"

enum {
	PD_RUN_SIZE = 640
};

struct pd_run {
	char *start; /* NULL when counting. */
	size_t size;
	bool json;
	bool follows;
};

/** For text without keys. It must fit in PD_RUN_SIZE bytes, and `more`. Add its size to `out`. */
PD_INLINE struct pd_run pd_begin_bare_run(struct pd_out *out, size_t more)
{
	char *start = pd_out_room(out, PD_RUN_SIZE + more);
	if (start) {
		pd_out_prefetch(start);
		pd_out_prefetch(start + 64);
	}
	return (struct pd_run){ start, .follows = true };
}

/** The fields must fit in PD_RUN_SIZE bytes, and `more`. */
PD_INLINE struct pd_run pd_begin_run(struct pd_sink *sink, size_t more)
{
	struct pd_run run = pd_begin_bare_run(sink->out, more);
	run.json = sink->style == PD_JSON;
	run.follows = sink->follows;
	return run;
}

PD_INLINE void pd_end_run(struct pd_sink *sink, const struct pd_run *run)
{
	sink->out->size += run->size;
	sink->follows = run->follows;
}

/** Compiles an inline call once for each usual kind of run, so that no field tests the kind. */
// NOLINTBEGIN(bugprone-branch-clone): the compiler knows something else in each branch.
#define PD_FOR_THIS_RUN(run, call)                                                                 \
	do {                                                                                       \
		if ((run)->json || !(run)->follows) {                                              \
			call;                                                                      \
		} else if ((run)->start) {                                                         \
			call;                                                                      \
		} else {                                                                           \
			call;                                                                      \
		}                                                                                  \
	} while (0)
// NOLINTEND(bugprone-branch-clone)

PD_INLINE void pd_run_write(struct pd_run *run, const void *data, size_t size)
{
	if (run->start)
		memcpy(run->start + run->size, data, size);
	run->size += size;
}

PD_INLINE void pd_run_string(struct pd_run *run, const char *string)
{
	pd_run_write(run, string, strlen(string));
}

/** Everything up to the value, which JSON may have to quote. */
PD_INLINE void pd_run_key(struct pd_run *run, const char *key, bool quoted)
{
	size_t length = strlen(key);
	if (run->start) {
		char *at = run->start + run->size;
		*at = run->json ? ',' : ' ';
		at += run->follows;
		if (run->json)
			memcpy(mempcpy(mempcpy(at, "\"", 1), key, length), "\":\"", 4);
		else
			memcpy(mempcpy(at, key, length), "=", 2);
	}
	run->size += run->follows + length + (run->json ? 3 + quoted : 1);
	run->follows = true;
}

PD_INLINE void pd_run_close_quote(struct pd_run *run)
{
	if (run->json)
		pd_run_string(run, "\"");
}

PD_INLINE void pd_run_digits(struct pd_run *run, uint64_t value)
{
	run->size += run->start ? pd_format_uint(run->start + run->size, value)
				: pd_decimal_length(value);
}

PD_INLINE void pd_run_uint(struct pd_run *run, const char *key, uint64_t value)
{
	pd_run_key(run, key, false);
	pd_run_digits(run, value);
}

PD_INLINE void pd_run_int(struct pd_run *run, const char *key, int64_t value)
{
	pd_run_key(run, key, false);
	if (__builtin_expect(value >= 0, 1)) {
		pd_run_digits(run, (uint64_t)value);
		return;
	}
	pd_run_string(run, "-");
	pd_run_digits(run, -(uint64_t)value);
}

PD_INLINE void pd_run_hex(struct pd_run *run, const char *key, uint64_t value)
{
	size_t length = pd_hex_length(value);
	pd_run_key(run, key, true);
	if (run->start)
		pd_format_hex(mempcpy(run->start + run->size, "0x", 2), value, length);
	run->size += 2 + length;
	pd_run_close_quote(run);
}

/** Text for which pd_is_plain_word() holds. */
PD_INLINE void pd_run_plain(struct pd_run *run, const char *key, struct pd_bytes word)
{
	pd_run_key(run, key, true);
	pd_run_write(run, word.data, word.size);
	pd_run_close_quote(run);
}
