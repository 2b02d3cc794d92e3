#include "base/sink.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/hex_words.h"

/* What would end a key early, in logfmt or in `key: value` lines. */
static const char *key_separators(const struct pd_sink *sink)
{
	return sink->style == PD_LINES ? " " : " =";
}

static void begin_key(struct pd_sink *sink)
{
	static const char separators[] = { [PD_LOGFMT] = ' ', [PD_JSON] = ',', [PD_LINES] = '\n' };
	if (sink->follows)
		pd_out_char(sink->out, separators[sink->style]);
	if (sink->style == PD_JSON)
		pd_out_char(sink->out, '"');
	else if (sink->prefix_size)
		pd_out_write(sink->out, sink->prefix, sink->prefix_size);
}

static void end_key(struct pd_sink *sink)
{
	if (sink->style == PD_LOGFMT)
		pd_out_char(sink->out, '=');
	else
		pd_out_write(sink->out, sink->style == PD_JSON ? "\":" : ": ", 2);
}

void pd_key_word(struct pd_sink *sink, const char *key, size_t size)
{
	begin_key(sink);
	pd_out_write(sink->out, key, size);
	end_key(sink);
}

void pd_key_text(struct pd_sink *sink, struct pd_bytes key)
{
	begin_key(sink);
	if (sink->style == PD_JSON)
		pd_out_json_escaped(sink->out, key);
	else
		pd_out_escaped(sink->out, key, key_separators(sink));
	end_key(sink);
}

void pd_value_text(struct pd_sink *sink, struct pd_bytes text)
{
	if (pd_is_plain_word(text)) {
		pd_value_plain(sink, text);
		return;
	}
	struct pd_out *out = sink->out;
	pd_begin_value(sink);
	if (sink->style == PD_JSON) {
		pd_out_char(out, '"');
		pd_out_json_escaped(out, text);
		pd_out_char(out, '"');
	} else if (sink->in_list) {
		pd_out_escaped(out, text, ",");
		sink->list_needs_quotes |=
			pd_needs_quotes(text) || memchr(text.data, ',', text.size);
	} else if (sink->style == PD_LOGFMT && pd_needs_quotes(text)) {
		pd_out_char(out, '"');
		pd_out_escaped(out, text, "");
		pd_out_char(out, '"');
	} else {
		pd_out_escaped(out, text, "");
	}
}

void pd_value_bytes(struct pd_sink *sink, struct pd_bytes bytes)
{
	if (bytes.size == 0) {
		pd_value_text(sink, bytes);
		return;
	}
	pd_begin_value(sink);
	pd_json_quote(sink);
	pd_out_hex_bytes(sink->out, bytes);
	pd_json_quote(sink);
}

void pd_value_real(struct pd_sink *sink, double value, bool single_precision)
{
	char text[40];
	for (int digits = single_precision ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG;
	     digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if ((single_precision ? strtof(text, NULL) : strtod(text, NULL)) == value)
			break;
	}
	/* The program around the library may have chosen a locale with a decimal comma. */
	char *comma = strchr(text, ',');
	if (comma)
		*comma = '.';
	if (!isfinite(value)) {
		pd_value_word(sink, text);
		return;
	}
	pd_begin_value(sink);
	pd_out_string(sink->out, text);
}

void pd_value_wall_time(struct pd_sink *sink, uint64_t nanoseconds)
{
	pd_begin_value(sink);
	pd_json_quote(sink);
	pd_out_wall_time(sink->out, nanoseconds);
	pd_json_quote(sink);
}

static void put_name(struct pd_sink *sink, uint64_t value, struct pd_labels labels,
		     const char *nameless)
{
	if (value < labels.count && labels.names[value]) {
		pd_value_word(sink, labels.names[value]);
		return;
	}
	pd_begin_value(sink);
	pd_json_quote(sink);
	pd_out_string(sink->out, nameless);
	pd_out_uint(sink->out, value);
	pd_json_quote(sink);
}

void pd_value_label(struct pd_sink *sink, uint64_t value, struct pd_labels labels)
{
	put_name(sink, value, labels, "unknown_");
}

void pd_value_flags(struct pd_sink *sink, uint64_t value, struct pd_labels bits)
{
	pd_begin_list(sink);
	for (; value; value &= value - 1)
		put_name(sink, (uint64_t)__builtin_ctzll(value), bits, "bit_");
	pd_end_list(sink);
}

void pd_value_hex_words(struct pd_sink *sink, struct pd_words words)
{
	static const char openings[2][8] = { "0x", "[\"0x" };
	static const char joints[2][8] = { ",0x", "\",\"0x" };
	if (words.count == 0) {
		pd_begin_list(sink);
		pd_end_list(sink);
		return;
	}
	bool json = sink->style == PD_JSON;
	size_t joint_size = json ? 5 : 3;
	char *at = pd_out_room(sink->out, words.count * (16 + joint_size));
	size_t size = json ? 4 : 2;
	if (at)
		memcpy(at, openings[json], sizeof(openings[json]));
	size += pd_join_hex_words(at ? at + size : NULL, words, joints[json], joint_size) -
		joint_size;
	if (at)
		memcpy(at + size, "\"]", 3);
	sink->out->size += size + (json ? 2 : 0);
	sink->follows = true;
}

void pd_begin_list(struct pd_sink *sink)
{
	if (sink->style == PD_JSON)
		pd_out_char(sink->out, '[');
	sink->in_list = true;
	sink->follows = false;
	sink->list_needs_quotes = false;
	sink->list_start = sink->out->size;
}

static void quote_list(struct pd_sink *sink)
{
	struct pd_out *out = sink->out;
	size_t size = out->size - sink->list_start;
	char *end = pd_out_room(out, 2);
	out->size += 2;
	if (!end)
		return;
	char *start = end - size;
	memmove(start + 1, start, size);
	start[0] = '"';
	end[1] = '"';
}

void pd_end_list(struct pd_sink *sink)
{
	if (sink->style == PD_JSON)
		pd_out_char(sink->out, ']');
	else if (sink->style == PD_LOGFMT && (sink->list_needs_quotes || !sink->follows))
		quote_list(sink);
	sink->in_list = false;
	sink->follows = true;
}

/** Adds a part that needs no more escaping. Each level keeps room for the mark of a cut. */
static void add_to_prefix(struct pd_sink *sink, struct pd_bytes part)
{
	size_t reserved = 2 * (PD_MAX_NESTING - sink->depth);
	if (sink->prefix_size + part.size + reserved > PD_MAX_PREFIX)
		part = pd_bytes_of("~");
	sink->outer_prefix_size[sink->depth++] = (uint16_t)sink->prefix_size;
	if (part.size)
		memcpy(sink->prefix + sink->prefix_size, part.data, part.size);
	sink->prefix_size += part.size;
	sink->prefix[sink->prefix_size++] = '.';
}

static void push_prefix(struct pd_sink *sink, struct pd_bytes key)
{
	if (sink->depth >= PD_MAX_NESTING) {
		sink->depth++;
		return;
	}
	if (pd_is_plain_word(key)) {
		add_to_prefix(sink, key);
		return;
	}
	struct pd_out escaped = { 0 };
	pd_out_escaped(&escaped, key, key_separators(sink));
	if (escaped.failed)
		escaped.size = 0;
	sink->out->failed |= escaped.failed;
	add_to_prefix(sink, (struct pd_bytes){ (const uint8_t *)escaped.data, escaped.size });
	pd_out_deinit(&escaped);
}

static void open_group(struct pd_sink *sink, struct pd_bytes key, char bracket)
{
	if (sink->style != PD_JSON) {
		push_prefix(sink, key);
		return;
	}
	pd_key_text(sink, key);
	pd_out_char(sink->out, bracket);
	sink->follows = false;
}

static void close_group(struct pd_sink *sink, char bracket)
{
	if (sink->style == PD_JSON) {
		pd_out_char(sink->out, bracket);
		sink->follows = true;
	} else if (--sink->depth < PD_MAX_NESTING) {
		sink->prefix_size = sink->outer_prefix_size[sink->depth];
	}
}

void pd_begin_object(struct pd_sink *sink, struct pd_bytes key)
{
	open_group(sink, key, '{');
}

void pd_end_object(struct pd_sink *sink)
{
	close_group(sink, '}');
}

void pd_begin_array(struct pd_sink *sink, struct pd_bytes key)
{
	open_group(sink, key, '[');
}

void pd_end_array(struct pd_sink *sink)
{
	close_group(sink, ']');
}

void pd_begin_element(struct pd_sink *sink, size_t index)
{
	if (sink->style == PD_JSON) {
		pd_out_string(sink->out, sink->follows ? ",{" : "{");
		sink->follows = false;
		return;
	}
	char digits[PD_OUT_SLACK];
	size_t length = pd_decimal_length(index);
	pd_format_decimal(digits, index, length);
	push_prefix(sink, (struct pd_bytes){ (const uint8_t *)digits, length });
}

void pd_begin_row(struct pd_sink *sink, const char *key)
{
	pd_key(sink, key);
	sink->style = PD_LOGFMT;
	sink->follows = false;
}

void pd_end_row(struct pd_sink *sink)
{
	sink->style = PD_LINES;
	sink->follows = true;
}
