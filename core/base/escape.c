#include "base/escape.h"

#include "base/number.h"

/** Decodes a character of several bytes and returns its length; 0 if it is not valid UTF-8. */
static size_t decode_utf8(const uint8_t *at, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = (size_t)__builtin_clz(~((uint32_t)at[0] << 24));
	if (length < 2 || length > 4 || length > left)
		return 0;
	*code = at[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code >= least[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

/** C1 controls drive terminals, U+2028 and U+2029 end lines, and XML forbids the last two. */
static bool is_control(uint32_t code)
{
	return code < 0xa0 || code == 0x2028 || code == 0x2029 || code == 0xfffe || code == 0xffff;
}

static bool is_safe_ascii(uint8_t c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
}

/** How many bytes at the start need no escape. */
static size_t safe_length(const uint8_t *at, size_t left, const char *also)
{
	size_t done = 0;
	while (done < left) {
		if (is_safe_ascii(at[done]) && !(*also && strchr(also, at[done]))) {
			done++;
			continue;
		}
		uint32_t code;
		size_t length = decode_utf8(at + done, left - done, &code);
		if (!length || is_control(code))
			break;
		done += length;
	}
	return done;
}

/** Writes the escapes that logfmt and JSON share; false for any other byte. */
static bool put_short_escape(struct pd_out *out, uint8_t c)
{
	static const char bytes[] = "\\\"\n\t";
	static const char letters[] = "\\\"nt";
	const char *found = memchr(bytes, c, sizeof(bytes) - 1);
	if (found) {
		pd_out_char(out, '\\');
		pd_out_char(out, letters[found - bytes]);
	}
	return found;
}

void pd_out_escaped(struct pd_out *out, struct pd_bytes text, const char *also)
{
	for (size_t at = 0; at < text.size; at++) {
		size_t safe = safe_length(text.data + at, text.size - at, also);
		pd_out_write(out, text.data + at, safe);
		at += safe;
		if (at < text.size && !put_short_escape(out, text.data[at])) {
			pd_out_string(out, "\\x");
			pd_out_hex_bytes(out, (struct pd_bytes){ text.data + at, 1 });
		}
	}
}

/** Returns how many bytes the escape stands for. */
static size_t put_json_escape(struct pd_out *out, const uint8_t *at, size_t left)
{
	if (put_short_escape(out, *at))
		return 1;
	uint32_t code = *at;
	size_t length = *at < 0x80 ? 1 : decode_utf8(at, left, &code);
	if (!length) {
		pd_out_string(out, "\\\\x");
		pd_out_hex_bytes(out, (struct pd_bytes){ at, 1 });
		return 1;
	}
	uint8_t unit[] = { (uint8_t)(code >> 8), (uint8_t)code };
	pd_out_string(out, "\\u");
	pd_out_hex_bytes(out, (struct pd_bytes){ unit, sizeof(unit) });
	return length;
}

void pd_out_json_escaped(struct pd_out *out, struct pd_bytes text)
{
	for (size_t at = 0; at < text.size;) {
		size_t safe = safe_length(text.data + at, text.size - at, "");
		pd_out_write(out, text.data + at, safe);
		at += safe;
		if (at < text.size)
			at += put_json_escape(out, text.data + at, text.size - at);
	}
}

bool pd_needs_quotes(struct pd_bytes text)
{
	return text.size == 0 || safe_length(text.data, text.size, " =") < text.size;
}

bool pd_is_plain_word(struct pd_bytes text)
{
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.data[i];
		if (!is_safe_ascii(c) || c == ' ' || c == ',' || c == '=')
			return false;
	}
	return text.size > 0;
}
