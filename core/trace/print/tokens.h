/* The C tokens of a `print fmt`. */
#pragma once

#include "base/bytes.h"

enum pd_token_kind {
	PD_TOKEN_END,
	PD_TOKEN_NAME,
	PD_TOKEN_NUMBER,
	PD_TOKEN_STRING, /* These two include their quotes. */
	PD_TOKEN_CHARACTER,
	PD_TOKEN_OPERATOR, /* Or any other byte. */
};

/** The current token. Copy it to look ahead. */
struct pd_tokens {
	enum pd_token_kind kind;
	struct pd_bytes text;
	struct pd_bytes rest;
};

void pd_next_token(struct pd_tokens *tokens);

static inline bool pd_token_is(const struct pd_tokens *tokens, const char *text)
{
	return pd_bytes_equal(tokens->text, pd_bytes_of(text));
}

/** Takes a character, or an escape, off what is left between quotes. */
uint8_t pd_next_character(struct pd_bytes *text);
