#include "format/container/resync.h"

enum {
	/* Noise makes one sound header in 2^37 bytes, but a record's fields are more regular. */
	RUN_LENGTH = 3,
	UNUSED_MISC_BITS = 0x0ff8,
	/* No known type has any other bit. */
	TYPE_BITS = PD_FIRST_SIMPLEPERF_RECORD | 0x7f,
	ESCAPE = 0x1b,
};

/** UTF-8 and colours included. */
static bool is_printed(uint8_t byte)
{
	return (byte >= ' ' && byte < 0xf5) || (byte >= '\a' && byte <= '\r') || byte == ESCAPE;
}

/** Stricter than what the walker takes from a header whose place it knows. */
static bool is_sound(const struct pd_record *record)
{
	size_t size = record->bytes.size;
	if (!pd_is_known_type(record->type) || size < PD_RECORD_HEADER_SIZE ||
	    size > PD_MAX_RECORD_SIZE || record->misc & UNUSED_MISC_BITS ||
	    pd_record_mode(record) > PD_MODE_GUEST_USER)
		return false;
	if (record->type == PD_RECORD_FINISHED_ROUND || record->type == PD_RECORD_FINISHED_INIT)
		return size == PD_RECORD_HEADER_SIZE && record->misc == 0;
	if (record->type >= PD_FIRST_TOOL_RECORD)
		return record->misc == 0 || record->type == PD_RECORD_HEADER_BUILD_ID;
	return size % 8 == 0;
}

/** Whether so many sound headers follow one another from an offset, or fewer up to the end. */
static bool starts_run(const struct pd_walker *walker, uint64_t offset, size_t length,
		       struct pd_error *err)
{
	for (size_t i = 0; i < length; i++) {
		/* With the word that gives the size of a payload. */
		uint8_t start[PD_RECORD_HEADER_SIZE + 8] = { 0 };
		struct pd_record record = { .big_endian = walker->big_endian };
		uint64_t left = walker->end - offset;
		if (left < PD_RECORD_HEADER_SIZE)
			return left == 0 || i > 1;
		if (!pd_walker_read(walker, offset, start, PD_MIN(sizeof(start), left), err))
			return false;
		pd_record_frame(&record, start);
		if (!is_sound(&record))
			return false;
		uint64_t payload = pd_record_payload_size(&record);
		/* The last record of a file that is cut still bears out those before it. */
		if (record.bytes.size > left || payload > left - record.bytes.size)
			return i > 0;
		offset += record.bytes.size + payload;
	}
	return true;
}

/** Extends the gap through the walker's window. True if it has reached a run. */
static bool search_window(const struct pd_walker *walker, uint64_t limit, struct pd_gap *gap,
			  struct pd_error *err)
{
	const uint8_t *window = walker->window.items;
	size_t first = gap->extent.offset + gap->extent.size - walker->window_offset;
	size_t end = PD_MIN(walker->window.count - PD_RECORD_HEADER_SIZE + 1,
			    limit - walker->window_offset);
	size_t at = first;
	for (; at < end; at++) {
		uint64_t offset = walker->window_offset + at;
		uint64_t type = pd_load(window + at, 4, walker->big_endian);
		/* Where text ends, a record is expected, and so one header is proof enough. */
		if (type && !(type & ~(uint64_t)TYPE_BITS) && offset > gap->extent.offset &&
		    (starts_run(walker, offset, gap->is_text ? 1 : RUN_LENGTH, err) ||
		     pd_failed(err)))
			break;
		gap->is_text = gap->is_text && is_printed(window[at]);
	}
	gap->extent.size += at - first;
	return at < end;
}

bool pd_find_gap(struct pd_walker *walker, uint64_t limit, struct pd_gap *gap, struct pd_error *err)
{
	uint64_t start = walker->offset;
	bool found = false;
	*gap = (struct pd_gap){ { start, 0 }, .is_text = true };
	while (!found && walker->offset < limit &&
	       walker->end - walker->offset >= PD_RECORD_HEADER_SIZE &&
	       pd_walker_peek(walker, PD_RECORD_HEADER_SIZE, err)) {
		found = search_window(walker, limit, gap, err);
		walker->offset = start + gap->extent.size;
	}
	/* The last bytes are too few for a header. */
	for (uint8_t byte; !found && !pd_failed(err) && start + gap->extent.size < limit &&
			   pd_walker_read(walker, start + gap->extent.size, &byte, 1, err);
	     gap->extent.size++)
		gap->is_text = gap->is_text && is_printed(byte);
	walker->offset = start;
	return !pd_failed(err);
}
