#include "system/spooled_array.h"

enum {
	PAGE_BYTES = 16 << 10,
	SPOOL_MEMORY = 4 << 20,
};

static bool write_back(struct pd_spooled_array *array, size_t slot, struct pd_error *err)
{
	static const uint8_t zeros[PAGE_BYTES];
	if (!array->cached[slot])
		return true;
	struct pd_spool *spool = &array->spool;
	const uint8_t *page = array->cache + slot * PAGE_BYTES;
	uint64_t offset = (array->cached[slot] - 1) * PAGE_BYTES;
	spool->memory_limit = SPOOL_MEMORY;
	while (spool->source.size < offset) {
		if (!pd_spool_append(spool, zeros, PAGE_BYTES, err))
			return false;
	}
	return offset < spool->source.size ? pd_spool_write(spool, offset, page, PAGE_BYTES, err)
					   : pd_spool_append(spool, page, PAGE_BYTES, err);
}

static bool read_bytes(const struct pd_source *source, uint64_t offset, uint8_t *data, size_t size,
		       struct pd_error *err)
{
	size_t stored = offset < source->size ? PD_MIN(size, source->size - offset) : 0;
	memset(data + stored, 0, size - stored);
	return stored == 0 || pd_source_read(source, offset, data, stored, err);
}

void *pd_spooled_item(struct pd_spooled_array *array, uint64_t index, struct pd_error *err)
{
	uint64_t offset = index * array->item_size;
	uint64_t page = offset / PAGE_BYTES;
	size_t slot = page % PD_CACHED_PAGES;
	if (array->cached[slot] != page + 1) {
		array->cache = array->cache ?: pd_allocate(PD_CACHED_PAGES, PAGE_BYTES, err);
		if (!array->cache || !write_back(array, slot, err) ||
		    !read_bytes(&array->spool.source, page * PAGE_BYTES,
				array->cache + slot * PAGE_BYTES, PAGE_BYTES, err))
			return NULL;
		array->cached[slot] = page + 1;
	}
	return array->cache + slot * PAGE_BYTES + offset % PAGE_BYTES;
}

bool pd_spooled_finish(struct pd_spooled_array *array, struct pd_error *err)
{
	size_t first = array->spool.source.size / PAGE_BYTES;
	for (size_t page = first; page < first + PD_CACHED_PAGES; page++) {
		if (!write_back(array, page % PD_CACHED_PAGES, err))
			return false;
	}
	free(array->cache);
	array->cache = NULL;
	return true;
}

bool pd_spooled_read(const struct pd_spooled_array *array, uint64_t first, size_t count,
		     void *items, struct pd_error *err)
{
	return count == 0 || read_bytes(&array->spool.source, first * array->item_size, items,
					count * array->item_size, err);
}

void pd_spooled_deinit(struct pd_spooled_array *array)
{
	free(array->cache);
	pd_spool_deinit(&array->spool);
}
