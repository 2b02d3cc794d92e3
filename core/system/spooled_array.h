/*
 * An array that may be larger than memory: a few pages are cached, and the rest are in a spool.
 * One thread fills it in any order and finishes it; then any number may read it.
 */
#pragma once

#include "base/spool.h"

enum {
	PD_CACHED_PAGES = 128
};

/** Starts zeroed, apart from the item's size, which is a power of two. So do its items. */
struct pd_spooled_array {
	size_t item_size;
	struct pd_spool spool;
	uint8_t *cache;
	uint64_t cached[PD_CACHED_PAGES]; /* Each slot's page + 1, or 0. */
};

/** An item to change, valid until the next call. NULL on failure. */
void *pd_spooled_item(struct pd_spooled_array *array, uint64_t index, struct pd_error *err);

bool pd_spooled_finish(struct pd_spooled_array *array, struct pd_error *err);

bool pd_spooled_read(const struct pd_spooled_array *array, uint64_t first, size_t count,
		     void *items, struct pd_error *err);

void pd_spooled_deinit(struct pd_spooled_array *array);
