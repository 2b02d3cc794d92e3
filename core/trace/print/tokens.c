#include "trace/print/tokens.h"

static bool is_digit(uint8_t c)
{
	return c >= '0' && c <= '9';
}

static size_t word_length(struct pd_bytes text)
{
	size_t length = 0;
	for (; length < text.size; length++) {
		uint8_t c = text.data[length];
		if (!is_digit(c) && c != '_' && !((c | 0x20) >= 'a' && (c | 0x20) <= 'z'))
			break;
	}
	return length;
}

/** 0 if the quote is never closed. */
static size_t quoted_length(struct pd_bytes text)
{
	for (size_t at = 1; at < text.size; at += 1 + (text.data[at] == '\\')) {
		if (text.data[at] == text.data[0])
			return at + 1;
	}
	return 0;
}

static size_t operator_length(struct pd_bytes text)
{
	static const char two_byte_operators[][3] = { "->", "<<", ">>", "<=", ">=",
						      "==", "!=", "&&", "||" };
	for (size_t i = 0; i < PD_COUNT(two_byte_operators); i++) {
		if (pd_starts_with(text, two_byte_operators[i]))
			return 2;
	}
	return 1;
}

void pd_next_token(struct pd_tokens *tokens)
{
	struct pd_bytes text = tokens->rest;
	while (text.size && text.data[0] <= ' ')
		text = (struct pd_bytes){ text.data + 1, text.size - 1 };
	size_t length = word_length(text);
	if (text.size == 0) {
		tokens->kind = PD_TOKEN_END;
	} else if (length) {
		tokens->kind = is_digit(text.data[0]) ? PD_TOKEN_NUMBER : PD_TOKEN_NAME;
	} else if (text.data[0] == '"' || text.data[0] == '\'') {
		length = quoted_length(text);
		tokens->kind = text.data[0] == '"' ? PD_TOKEN_STRING : PD_TOKEN_CHARACTER;
		if (length == 0) {
			tokens->kind = PD_TOKEN_OPERATOR;
			length = text.size;
		}
	} else {
		tokens->kind = PD_TOKEN_OPERATOR;
		length = operator_length(text);
	}
	tokens->text = (struct pd_bytes){ text.data, length };
	tokens->rest = (struct pd_bytes){ text.data + length, text.size - length };
}

static uint8_t take(struct pd_bytes *text)
{
	text->size--;
	return *text->data++;
}

uint8_t pd_next_character(struct pd_bytes *text)
{
	uint8_t c = take(text);
	if (c != '\\' || text->size == 0)
		return c;
	c = take(text);
	return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == '0' ? '\0' : c;
}
