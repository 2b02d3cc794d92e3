#include "stacks/shelf.h"

/* Once there is a file, the tail only gathers writes. */
enum {
	WRITE_SIZE = 256 << 10
};

static bool move_tail(struct pd_shelf *shelf, struct pd_error *err)
{
	if (!pd_spool_append(&shelf->file, shelf->tail.items, shelf->tail.count, err))
		return false;
	shelf->tail.count = 0;
	if (shelf->limit > WRITE_SIZE) {
		free(shelf->tail.items);
		shelf->tail = (pd_buffer){ 0 };
		shelf->limit = WRITE_SIZE;
	}
	return true;
}

bool pd_shelf_add(struct pd_shelf *shelf, const void *data, size_t size, struct pd_error *err)
{
	if (shelf->tail.count + size > shelf->limit && !move_tail(shelf, err))
		return false;
	return pd_append(&shelf->tail, data, size, err);
}

bool pd_shelf_load(const struct pd_shelf *shelf, struct pd_extent extent, pd_buffer *buffer,
		   struct pd_error *err)
{
	uint64_t filed = shelf->file.source.size;
	size_t from_file = extent.offset < filed ? PD_MIN(extent.size, filed - extent.offset) : 0;
	buffer->count = 0;
	if (!pd_reserve(buffer, PD_MAX(extent.size, 1), err) ||
	    !pd_source_read(&shelf->file.source, extent.offset, buffer->items, from_file, err))
		return false;
	if (extent.size > from_file)
		memcpy(buffer->items + from_file,
		       shelf->tail.items + (extent.offset + from_file - filed),
		       extent.size - from_file);
	buffer->count = extent.size;
	return true;
}

void pd_shelf_deinit(struct pd_shelf *shelf)
{
	pd_spool_deinit(&shelf->file);
	free(shelf->tail.items);
	*shelf = (struct pd_shelf){ .limit = shelf->limit };
}
