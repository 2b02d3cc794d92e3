/*
 * Named values become text. Whatever describes itself to a sink comes out as logfmt, as JSON or as
 * `key: value` lines, and can be measured too, so these forms cannot drift apart.
 *
 * A field is a key and then one value or one list; the pd_put_*() calls do both at once.
 */
#pragma once

#include "base/number.h"

enum pd_style {
	PD_LOGFMT, /* a=1 b.c=2,3 */
	PD_JSON,   /* {"a":1,"b":{"c":[2,3]}} */
	PD_LINES,  /* a: 1, and on the next line b.c: 2,3 */
};

enum {
	PD_MAX_NESTING = 40,
	PD_MAX_PREFIX = 1024
};

struct pd_sink {
	struct pd_out *out;
	enum pd_style style;
	bool follows; /* A field or an item came before, so the next needs a separator. */
	bool in_list;
	bool list_needs_quotes;
	size_t list_start;
	/* Outside JSON, open objects are a prefix to each key. */
	size_t depth;
	size_t prefix_size;
	uint16_t outer_prefix_size[PD_MAX_NESTING];
	char prefix[PD_MAX_PREFIX];
};

static inline void pd_sink_init(struct pd_sink *sink, struct pd_out *out, enum pd_style style)
{
	sink->out = out;
	sink->style = style;
	sink->follows = false;
	sink->in_list = false;
	sink->depth = 0;
	sink->prefix_size = 0;
}

/* A record is a line. With PD_LINES, the "line" is the whole structure. */

PD_INLINE void pd_begin_line(struct pd_sink *sink)
{
	if (sink->style == PD_JSON)
		pd_out_char(sink->out, '{');
	sink->follows = false;
}

PD_INLINE void pd_end_line(struct pd_sink *sink)
{
	if (sink->style == PD_JSON)
		pd_out_string(sink->out, "}\n");
	else if (sink->follows)
		pd_out_char(sink->out, '\n');
	sink->follows = false;
}

/* Keys */

/** A key that needs no escape, in any style and at any depth. */
void pd_key_word(struct pd_sink *sink, const char *key, size_t size);

/** A key that comes from the capture. */
void pd_key_text(struct pd_sink *sink, struct pd_bytes key);

/** A key of our own. */
PD_INLINE void pd_key(struct pd_sink *sink, const char *key)
{
	size_t size = strlen(key);
	if (sink->style == PD_LINES || sink->prefix_size || !sink->follows) {
		pd_key_word(sink, key, size);
		return;
	}
	struct pd_out *out = sink->out;
	bool json = sink->style == PD_JSON;
	char *at = pd_out_room(out, size);
	out->size += size + (json ? 4 : 2);
	if (at && json)
		mempcpy(mempcpy(mempcpy(at, ",\"", 2), key, size), "\":", 2);
	else if (at)
		mempcpy(mempcpy(mempcpy(at, " ", 1), key, size), "=", 1);
}

/* Values */

PD_INLINE void pd_begin_value(struct pd_sink *sink)
{
	if (sink->in_list && sink->follows)
		pd_out_char(sink->out, ',');
	sink->follows = true;
}

/** Around a value that needs no escape but is no number: JSON makes it a string. */
PD_INLINE void pd_json_quote(struct pd_sink *sink)
{
	if (sink->style == PD_JSON)
		pd_out_char(sink->out, '"');
}

PD_INLINE void pd_value_uint(struct pd_sink *sink, uint64_t value)
{
	pd_begin_value(sink);
	pd_out_uint(sink->out, value);
}

PD_INLINE void pd_value_int(struct pd_sink *sink, int64_t value)
{
	pd_begin_value(sink);
	pd_out_int(sink->out, value);
}

PD_INLINE void pd_value_hex(struct pd_sink *sink, uint64_t value)
{
	pd_begin_value(sink);
	pd_json_quote(sink);
	pd_out_string(sink->out, "0x");
	pd_out_hex(sink->out, value);
	pd_json_quote(sink);
}

/** Text for which pd_is_plain_word() holds. */
PD_INLINE void pd_value_plain(struct pd_sink *sink, struct pd_bytes word)
{
	pd_begin_value(sink);
	pd_json_quote(sink);
	pd_out_write(sink->out, word.data, word.size);
	pd_json_quote(sink);
}

/** A word of our own. */
PD_INLINE void pd_value_word(struct pd_sink *sink, const char *word)
{
	pd_value_plain(sink, pd_bytes_of(word));
}

/** Any text. */
void pd_value_text(struct pd_sink *sink, struct pd_bytes text);

/** Two hex digits for each byte. */
void pd_value_bytes(struct pd_sink *sink, struct pd_bytes bytes);

/** With enough digits to read it back; JSON gets infinities and NaN as strings. */
void pd_value_real(struct pd_sink *sink, double value, bool single_precision);

/** Nanoseconds since 1970, as a date and time in UTC. */
void pd_value_wall_time(struct pd_sink *sink, uint64_t nanoseconds);

/** Names by number, with NULL for a gap. */
struct pd_labels {
	const char *const *names;
	size_t count;
};

#define PD_LABELS(array) ((struct pd_labels){ (array), PD_COUNT(array) })

/** The value's name, or unknown_N. */
void pd_value_label(struct pd_sink *sink, uint64_t value, struct pd_labels labels);

/** A list with the name of each set bit, or bit_N. */
void pd_value_flags(struct pd_sink *sink, uint64_t value, struct pd_labels bits);

/** A list of addresses. */
void pd_value_hex_words(struct pd_sink *sink, struct pd_words words);

/* Lists of values: a key, pd_begin_list(), values, pd_end_list(). They do not nest. */

void pd_begin_list(struct pd_sink *sink);
void pd_end_list(struct pd_sink *sink);

/*
 * Objects, and arrays of objects, which come out as `key.inner=` and `key.0.inner=` outside JSON.
 * Callers keep within PD_MAX_NESTING. A prefix that would outgrow PD_MAX_PREFIX ends in "~.".
 */

void pd_begin_object(struct pd_sink *sink, struct pd_bytes key);
void pd_end_object(struct pd_sink *sink);
void pd_begin_array(struct pd_sink *sink, struct pd_bytes key);
void pd_end_array(struct pd_sink *sink);

/** Opens an array's next object; pd_end_object() closes it. */
void pd_begin_element(struct pd_sink *sink, size_t index);

/** With PD_LINES, outside objects: one line `key: a=1 b=2`, for a row of a table. */
void pd_begin_row(struct pd_sink *sink, const char *key);
void pd_end_row(struct pd_sink *sink);

/* Fields */

PD_INLINE void pd_put_uint(struct pd_sink *sink, const char *key, uint64_t value)
{
	pd_key(sink, key);
	pd_value_uint(sink, value);
}

PD_INLINE void pd_put_int(struct pd_sink *sink, const char *key, int64_t value)
{
	pd_key(sink, key);
	pd_value_int(sink, value);
}

PD_INLINE void pd_put_hex(struct pd_sink *sink, const char *key, uint64_t value)
{
	pd_key(sink, key);
	pd_value_hex(sink, value);
}

PD_INLINE void pd_put_word(struct pd_sink *sink, const char *key, const char *word)
{
	pd_key(sink, key);
	pd_value_word(sink, word);
}

PD_INLINE void pd_put_text(struct pd_sink *sink, const char *key, struct pd_bytes text)
{
	pd_key(sink, key);
	pd_value_text(sink, text);
}

static inline void pd_put_bytes(struct pd_sink *sink, const char *key, struct pd_bytes bytes)
{
	pd_key(sink, key);
	pd_value_bytes(sink, bytes);
}

static inline void pd_put_label(struct pd_sink *sink, const char *key, uint64_t value,
				struct pd_labels labels)
{
	pd_key(sink, key);
	pd_value_label(sink, value, labels);
}

static inline void pd_put_flags(struct pd_sink *sink, const char *key, uint64_t value,
				struct pd_labels bits)
{
	pd_key(sink, key);
	pd_value_flags(sink, value, bits);
}
