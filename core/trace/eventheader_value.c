#include "trace/eventheader_value.h"

#include <arpa/inet.h>
#include <time.h>

enum format {
	DEFAULT,
	UNSIGNED,
	SIGNED,
	HEX,
	ERRNO,
	PID,
	TIME,
	BOOLEAN,
	FLOAT,
	HEX_BYTES,
	LATIN1,
	UTF,
	UTF_WITH_BOM,
	XML,
	JSON,
	UUID,
	PORT,
	IP_ADDRESS,
	OLD_IP_ADDRESS,
	FORMAT_COUNT
};

/* For each format of a fixed size, the sizes that suit it: each is a power of two, so a bit. */
static const uint8_t fixed_sizes[FORMAT_COUNT] = {
	[UNSIGNED] = 1 | 2 | 4 | 8,
	[SIGNED] = 1 | 2 | 4 | 8,
	[HEX] = 1 | 2 | 4 | 8,
	[ERRNO] = 4,
	[PID] = 4,
	[TIME] = 4 | 8,
	[BOOLEAN] = 1 | 2 | 4,
	[FLOAT] = 4 | 8,
	[UUID] = 16,
	[PORT] = 2,
	[IP_ADDRESS] = 4 | 16,
	[OLD_IP_ADDRESS] = 4 | 16,
};

/** The size of a value, or of a string's character. */
static size_t unit_size(enum pd_eh_encoding encoding)
{
	if (encoding == PD_EH_BINARY)
		return 1;
	if (encoding >= PD_EH_COUNTED8)
		return (size_t)1 << (encoding - PD_EH_COUNTED8);
	if (encoding >= PD_EH_ZSTRING8)
		return (size_t)1 << (encoding - PD_EH_ZSTRING8);
	return (size_t)1 << (encoding - PD_EH_VALUE8);
}

struct pd_bytes pd_eh_read_value(struct pd_cursor *cur, enum pd_eh_encoding encoding)
{
	size_t unit = unit_size(encoding);
	if (encoding <= PD_EH_VALUE128)
		return pd_read_bytes(cur, unit, "a value");
	if (encoding >= PD_EH_COUNTED8)
		return pd_read_bytes(cur, unit * pd_read_u16(cur, "a length"), "a counted value");
	if (encoding == PD_EH_ZSTRING8)
		return pd_read_c_string(cur, "a string");
	size_t size = 0;
	while (size + unit <= cur->left &&
	       !pd_all_zero((struct pd_bytes){ cur->next + size, unit }))
		size += unit;
	struct pd_bytes text = pd_read_bytes(cur, size + unit, "a string");
	text.size = text.data ? size : 0;
	return text;
}

/** A word that JSON does not quote. */
static void put_literal(struct pd_sink *sink, const char *word)
{
	pd_begin_value(sink);
	pd_out_string(sink->out, word);
}

void pd_value_uuid(struct pd_sink *sink, const uint8_t bytes[16])
{
	static const uint8_t groups[] = { 4, 2, 2, 2, 6 };
	pd_begin_value(sink);
	pd_json_quote(sink);
	for (size_t i = 0; i < PD_COUNT(groups); bytes += groups[i++]) {
		if (i)
			pd_out_char(sink->out, '-');
		pd_out_hex_bytes(sink->out, (struct pd_bytes){ bytes, groups[i] });
	}
	pd_json_quote(sink);
}

static void put_address(struct pd_sink *sink, struct pd_bytes value)
{
	char text[INET6_ADDRSTRLEN] = "";
	inet_ntop(value.size == 4 ? AF_INET : AF_INET6, value.data, text, sizeof(text));
	pd_value_word(sink, text);
}

static void put_errno(struct pd_sink *sink, int number)
{
	const char *name = number > 0 ? strerrorname_np(number) : NULL;
	if (name)
		pd_value_word(sink, name);
	else
		pd_value_int(sink, number);
}

/** A date if its year has four digits, and otherwise the seconds. */
static void put_time(struct pd_sink *sink, int64_t seconds)
{
	time_t time = (time_t)seconds;
	struct tm date;
	char text[32];
	if (time == seconds && gmtime_r(&time, &date) && date.tm_year >= 1000 - 1900 &&
	    date.tm_year <= 9999 - 1900 && strftime(text, sizeof(text), "%FT%TZ", &date))
		pd_value_word(sink, text);
	else
		pd_value_int(sink, seconds);
}

static void put_float(struct pd_sink *sink, uint64_t bits, size_t size)
{
	union {
		uint32_t bits;
		float value;
	} narrow = { (uint32_t)bits };
	union {
		uint64_t bits;
		double value;
	} wide = { bits };
	pd_value_real(sink, size == 4 ? narrow.value : wide.value, size == 4);
}

static void put_number(struct pd_sink *sink, enum format format, struct pd_bytes value,
		       bool big_endian)
{
	uint64_t number = pd_load(value.data, value.size, big_endian || format == PORT);
	int64_t with_sign = pd_sign_extend(number, value.size);
	if (format == BOOLEAN && number <= 1)
		put_literal(sink, number ? "true" : "false");
	else if (format == SIGNED || format == PID || (format == BOOLEAN && value.size == 4))
		pd_value_int(sink, with_sign);
	else if (format == HEX)
		pd_value_hex(sink, number);
	else if (format == ERRNO)
		put_errno(sink, (int)with_sign);
	else if (format == TIME)
		put_time(sink, with_sign);
	else if (format == FLOAT)
		put_float(sink, number, value.size);
	else
		pd_value_uint(sink, number);
}

/** For a value whose size suits its format. */
static void put_fixed(struct pd_sink *sink, enum format format, struct pd_bytes value,
		      bool big_endian)
{
	if (format == UUID)
		pd_value_uuid(sink, value.data);
	else if (format == IP_ADDRESS || format == OLD_IP_ADDRESS)
		put_address(sink, value);
	else
		put_number(sink, format, value, big_endian);
}

/** UTF-8's scheme, also for what is no character: that then shows as escapes, and is not lost. */
static uint8_t *encode_utf8(uint8_t *at, uint64_t code)
{
	if (code < 0x80) {
		*at = (uint8_t)code;
		return at + 1;
	}
	size_t length = (pd_top_bit(code) + 4) / 5;
	for (size_t i = length - 1; i; i--, code >>= 6)
		at[i] = 0x80 | (code & 0x3f);
	at[0] = (uint8_t)(0xff00 >> length | code);
	return at + length;
}

/** From Latin-1, UTF-16 or UTF-32. The result is at most twice as long. */
static size_t to_utf8(uint8_t *result, struct pd_bytes text, size_t unit, bool big_endian)
{
	uint8_t *end = result;
	for (size_t at = 0; at < text.size; at += unit) {
		uint64_t code = pd_load(text.data + at, unit, big_endian);
		if (unit == 2 && (code & 0xfc00) == 0xd800 && at + 2 < text.size) {
			uint64_t low = pd_load(text.data + at + 2, 2, big_endian);
			if ((low & 0xfc00) == 0xdc00) {
				code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
				at += 2;
			}
		}
		end = encode_utf8(end, code);
	}
	return (size_t)(end - result);
}

static void put_converted(struct pd_sink *sink, struct pd_bytes text, size_t unit, bool big_endian)
{
	uint8_t small[4096];
	uint8_t *room = 2 * text.size <= sizeof(small) ? small : malloc(2 * text.size);
	if (room)
		pd_value_text(sink,
			      (struct pd_bytes){ room, to_utf8(room, text, unit, big_endian) });
	else
		sink->out->failed = true;
	if (room != small)
		free(room);
}

/** A byte-order mark overrides the encoding's unit and the event's byte order. */
static void take_bom(struct pd_bytes *text, size_t *unit, bool *big_endian)
{
	static const struct {
		const char *bytes;
		size_t size;
		size_t unit;
		bool big_endian;
	} marks[] = {
		{ "\xff\xfe\0\0", 4, 4, false }, { "\0\0\xfe\xff", 4, 4, true },
		{ "\xff\xfe", 2, 2, false },	 { "\xfe\xff", 2, 2, true },
		{ "\xef\xbb\xbf", 3, 1, false },
	};
	for (size_t i = 0; i < PD_COUNT(marks); i++) {
		size_t size = marks[i].size;
		if (text->size < size || text->size % marks[i].unit ||
		    memcmp(text->data, marks[i].bytes, size) != 0)
			continue;
		*text = (struct pd_bytes){ text->data + size, text->size - size };
		*unit = marks[i].unit;
		*big_endian = marks[i].big_endian;
		return;
	}
}

static void put_text(struct pd_sink *sink, enum format format, struct pd_bytes text, size_t unit,
		     bool big_endian)
{
	if (format >= UTF_WITH_BOM)
		take_bom(&text, &unit, &big_endian);
	if (unit == 1 && format != LATIN1)
		pd_value_text(sink, text);
	else
		put_converted(sink, text, unit, big_endian);
}

static bool suits(enum format format, size_t size)
{
	return (size & (size - 1)) == 0 && fixed_sizes[format] & size;
}

void pd_eh_describe_value(const struct pd_eh_field *field, struct pd_bytes value, bool big_endian,
			  struct pd_sink *sink)
{
	enum format format = field->format < FORMAT_COUNT ? field->format : DEFAULT;
	size_t unit = unit_size(field->encoding);
	bool is_value = field->encoding <= PD_EH_VALUE128;
	bool nullable = fixed_sizes[format] &&
			(field->encoding == PD_EH_COUNTED8 || field->encoding == PD_EH_BINARY);
	if ((is_value || nullable) && suits(format, value.size))
		put_fixed(sink, format, value, big_endian);
	else if (nullable && value.size == 0)
		put_literal(sink, "null");
	else if (format >= LATIN1 && format <= JSON && unit <= 4)
		put_text(sink, format, value, unit, big_endian);
	else if (format == HEX_BYTES || nullable || field->encoding == PD_EH_VALUE128 ||
		 field->encoding == PD_EH_BINARY)
		pd_value_bytes(sink, value);
	else if (is_value)
		put_number(sink, UNSIGNED, value, big_endian);
	else
		put_text(sink, UTF, value, unit, big_endian);
}
