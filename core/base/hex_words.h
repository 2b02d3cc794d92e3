/* Call chains are most of the bytes of most captures, so their hex digits get loops of their own.
 */
#pragma once

#include "base/bytes.h"

/**
 * Writes each word's digits and then the joint, and returns the size of it all. With a NULL `start`
 * it only counts. Scribbles on up to 16 bytes more.
 */
size_t pd_join_hex_words(char *start, struct pd_words words, const char joint[8],
			 size_t joint_size);

/** The same, on any processor. */
size_t pd_join_hex_words_portable(char *start, struct pd_words words, const char joint[8],
				  size_t joint_size);
