/*
 * A hash for many rows of words at once. Call chains differ in length, so a loop over each one's
 * words ends in a mispredicted branch, which costs more than the hashing.
 */
#pragma once

#include "base/bytes.h"
#include "stacks/hash.h"

enum {
	PD_WORDS_AT_ONCE = 32
};

/** A capture must not be able to know it. */
struct pd_row_key {
	struct pd_salt salt;
	uint64_t words[2][PD_WORDS_AT_ONCE];
};

/** Its own address seeds it. */
void pd_row_key_init(struct pd_row_key *key);

/** As pd_hash_words(), a hash does not tell a row's length. It is not the same on every CPU. */
void pd_hash_rows(const struct pd_row_key *key, const struct pd_words *rows, size_t count,
		  uint64_t *hashes);

void pd_hash_rows_portable(const struct pd_row_key *key, const struct pd_words *rows, size_t count,
			   uint64_t *hashes);
