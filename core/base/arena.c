#include "base/arena.h"

#include <stdlib.h>

enum {
	FIRST_PAGE_SIZE = 1 << 10,
	LARGEST_PAGE_SIZE = 64 << 10
};

struct pd_arena_page {
	struct pd_arena_page *previous;
	size_t size;
	uint64_t data[];
};

static bool add_page(struct pd_arena *arena, size_t wanted, struct pd_error *err)
{
	size_t usual = arena->pages ? 2 * arena->pages->size : FIRST_PAGE_SIZE;
	size_t size = PD_MAX(wanted, PD_MIN(usual, LARGEST_PAGE_SIZE));
	struct pd_arena_page *page = pd_allocate(1, sizeof(*page) + size, err);
	if (!page)
		return false;
	page->previous = arena->pages;
	page->size = size;
	*arena = (struct pd_arena){ .pages = page, .next = (uint8_t *)page->data, .left = size };
	return true;
}

void *pd_arena_allocate(struct pd_arena *arena, size_t size, struct pd_error *err)
{
	if (size > SIZE_MAX / 2) {
		pd_fail_memory(err);
		return NULL;
	}
	size = (PD_MAX(size, 1) + 7) & ~(size_t)7;
	if (size > arena->left && !add_page(arena, size, err))
		return NULL;
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

char *pd_arena_copy(struct pd_arena *arena, struct pd_bytes bytes, struct pd_error *err)
{
	char *copy = pd_arena_allocate(arena, bytes.size + 1, err);
	if (copy && bytes.size)
		memcpy(copy, bytes.data, bytes.size);
	return copy;
}

void pd_arena_deinit(struct pd_arena *arena)
{
	while (arena->pages) {
		struct pd_arena_page *page = arena->pages;
		arena->pages = page->previous;
		free(page);
	}
	*arena = (struct pd_arena){ 0 };
}
