#include "trace/short_fields.h"

enum {
	WORD_SIZE = 16,	     /* That of a task's name. */
	MAX_VALUE_SIZE = 20, /* "0xffffffffffffffff", with its quotes. */
};

typedef int8_t byte_vector __attribute__((vector_size(WORD_SIZE)));

/* Kept in registers: a store through a char pointer would make the compiler reload a sink. */
struct text {
	char *start; /* NULL when counting. */
	size_t size;
	bool json;
};

/** The length of a string of WORD_SIZE bytes, if pd_is_plain_word() holds for it; or else 0. */
PD_INLINE size_t plain_length(const uint8_t *at)
{
	byte_vector c;
	uint64_t halves[2];
	memcpy(&c, at, sizeof(c));
	c = (c <= ' ') | (c == 0x7f) | (c == '"') | (c == '\\') | (c == ',') | (c == '=');
	memcpy(halves, &c, sizeof(c));
	uint64_t marks = le64toh(halves[0] ?: halves[1]);
	if (!marks)
		return WORD_SIZE;
	size_t length = (size_t)__builtin_ctzll(marks) / 8 + (halves[0] ? 0 : 8);
	return at[length] == '\0' ? length : 0;
}

/** Leaves the character out of the text unless it is `wanted`. */
PD_INLINE void put_char(struct text *text, char c, bool wanted)
{
	if (text->start)
		text->start[text->size] = c;
	text->size += wanted;
}

PD_INLINE void put_key(struct text *text, struct pd_bytes key, bool follows)
{
	key.data += !follows;
	key.size -= !follows;
	if (text->start) {
		memcpy(text->start + text->size, key.data, PD_OUT_SLACK);
		if (key.size > PD_OUT_SLACK)
			memcpy(text->start + text->size, key.data, key.size);
	}
	text->size += key.size;
}

PD_INLINE void put_word(struct text *text, const uint8_t *word, size_t length)
{
	put_char(text, '"', text->json);
	if (text->start)
		memcpy(text->start + text->size, word, WORD_SIZE);
	text->size += length;
	put_char(text, '"', text->json);
}

PD_INLINE void put_hex(struct text *text, uint64_t value)
{
	size_t length = pd_hex_length(value);
	put_char(text, '"', text->json);
	if (text->start)
		pd_format_hex(mempcpy(text->start + text->size, "0x", 2), value, length);
	text->size += 2 + length;
	put_char(text, '"', text->json);
}

/** Flags, states and priorities are small, and not worth the general way. */
PD_INLINE void put_decimal(struct text *text, uint64_t value)
{
	if (value < 10) {
		put_char(text, (char)('0' + value), true);
		return;
	}
	if (value < 1000) {
		unsigned small = (unsigned)value;
		put_char(text, (char)('0' + small / 100), small >= 100);
		put_char(text, (char)('0' + small / 10 % 10), true);
		put_char(text, (char)('0' + small % 10), true);
		return;
	}
	size_t length = pd_decimal_length(value);
	if (text->start)
		pd_format_decimal(text->start + text->size, value, length);
	text->size += length;
}

PD_INLINE void put_number(struct text *text, const struct pd_trace_field *field, const uint8_t *raw,
			  bool big_endian)
{
	uint64_t number = pd_field_number(field, (struct pd_bytes){ raw }, big_endian);
	if (field->kind == PD_TRACE_HEX) {
		put_hex(text, number);
	} else if (field->kind == PD_TRACE_SIGNED && (int64_t)number < 0) {
		put_char(text, '-', true);
		put_decimal(text, -number);
	} else {
		put_decimal(text, number);
	}
}

PD_INLINE size_t put_fields(struct pd_decoding *d, size_t first, size_t end,
			    enum pd_trace_key style, char *start, bool big_endian)
{
	const struct pd_trace_field *fields = d->format->fields.items;
	const uint8_t *raw = d->raw.data;
	struct text text = { start, 0, style == PD_KEY_JSON };
	bool follows = d->sink->follows;
	const struct pd_trace_field *field = fields + first;
	for (; field < fields + end; field++, follows = true) {
		if (field->array == PD_TRACE_SCALAR && field->kind != PD_TRACE_BYTES) {
			put_key(&text, field->keys[style], follows);
			put_number(&text, field, raw, big_endian);
			continue;
		}
		if (field->kind != PD_TRACE_STRING || field->size != WORD_SIZE)
			break;
		size_t length = plain_length(raw + field->offset);
		if (length == 0)
			break;
		put_key(&text, field->keys[style], follows);
		put_word(&text, raw + field->offset, length);
	}
	d->sink->follows = follows;
	d->sink->out->size += text.size;
	return (size_t)(field - fields);
}

size_t pd_put_short_fields(struct pd_decoding *d, size_t first, size_t end, enum pd_trace_key style)
{
	const struct pd_trace_format *format = d->format;
	size_t most = format->keys_size + MAX_VALUE_SIZE * format->fields.count;
	/* These two checks stand for those of each field. */
	if (d->raw.size < format->fixed_size || most > PD_BUDGET_PER_BYTE * d->raw.size)
		return first;
	d->end = PD_MAX(d->end, format->fixed_size);
	char *start = pd_out_room(d->sink->out, most);
	if (format->big_endian)
		return put_fields(d, first, end, style, start, true);
	return start ? put_fields(d, first, end, style, start, false)
		     : put_fields(d, first, end, style, NULL, false);
}
