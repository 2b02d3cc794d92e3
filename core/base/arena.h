/* Many small allocations that never move and are freed together. Starts zeroed; not locked. */
#pragma once

#include "base/bytes.h"

struct pd_arena {
	struct pd_arena_page *pages;
	uint8_t *next;
	size_t left;
};

/** Zeroed memory, aligned to 8 bytes. */
void *pd_arena_allocate(struct pd_arena *arena, size_t size, struct pd_error *err);

/** A copy of the bytes with a NUL after them. */
char *pd_arena_copy(struct pd_arena *arena, struct pd_bytes bytes, struct pd_error *err);

void pd_arena_deinit(struct pd_arena *arena);
