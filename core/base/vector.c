#include "base/vector.h"

#include <string.h>

bool pd_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size,
	     struct pd_error *err)
{
	/* Many vectors hold a single item, such as a process's one mapping. */
	size_t least_step = item_size < 32 ? 4 : 1;
	size_t count = PD_MAX(wanted, *capacity + *capacity / 2 + least_step);
	void *items;
	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, count, item_size);
	if (!items)
		return pd_fail_memory(err);
	memcpy(items_pointer, &items, sizeof(items));
	*capacity = count;
	return true;
}

bool pd_append(pd_buffer *buffer, const void *data, size_t size, struct pd_error *err)
{
	if (size == 0)
		return true;
	if (!pd_reserve(buffer, buffer->count + size, err))
		return false;
	memcpy(buffer->items + buffer->count, data, size);
	buffer->count += size;
	return true;
}
