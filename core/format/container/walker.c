#include "format/container/walker.h"

#include "format/capture.h"

enum {
	LAST_RECORD_SIZE = 2 << 10, /* A guess, for one that starts just before the goal. */
	WINDOW_SIZE = (128 << 10) + LAST_RECORD_SIZE
};

void pd_walker_init(struct pd_walker *walker, const struct pd_capture *capture, uint32_t part)
{
	struct pd_extent records = capture->parts.items[part].records;
	*walker = (struct pd_walker){
		.source = &capture->parts.items[part].source,
		.offset = records.offset,
		.end = records.offset + records.size,
		.goal = records.offset + records.size,
		.part = part,
		.big_endian = capture->header.big_endian,
		.legacy_pipe = capture->header.legacy_pipe,
	};
}

void pd_walker_deinit(struct pd_walker *walker)
{
	free(walker->window.items);
	*walker = (struct pd_walker){ 0 };
}

const uint8_t *pd_walker_peek(struct pd_walker *walker, size_t size, struct pd_error *err)
{
	uint64_t at = walker->offset - walker->window_offset;
	if (at <= walker->window.count && size <= walker->window.count - at)
		return walker->window.items + at;
	uint64_t ahead = walker->goal - PD_MIN(walker->offset, walker->goal) + LAST_RECORD_SIZE;
	struct pd_extent extent = { walker->offset, PD_MAX(size, PD_MIN(ahead, WINDOW_SIZE)) };
	extent.size = PD_MIN(extent.size, walker->end - walker->offset);
	walker->window_offset = walker->offset;
	return pd_source_load(walker->source, extent, &walker->window, err) ? walker->window.items
									    : NULL;
}

static bool is_printable(const uint8_t *header)
{
	for (size_t i = 0; i < PD_RECORD_HEADER_SIZE; i++) {
		if ((header[i] < ' ' && header[i] != '\n') || header[i] > '~')
			return false;
	}
	return true;
}

bool pd_walker_next_header(struct pd_walker *walker, struct pd_record *record, struct pd_error *err)
{
	uint64_t left = walker->end - walker->offset;
	if (left == 0)
		return false;
	if (left < PD_RECORD_HEADER_SIZE)
		return pd_fail(err, PD_TRUNCATED, walker->offset,
			       "the data ends inside a record's header");
	const uint8_t *header = pd_walker_peek(walker, PD_RECORD_HEADER_SIZE, err);
	if (!header)
		return false;
	*record = (struct pd_record){ .big_endian = walker->big_endian,
				      .part = walker->part,
				      .offset = walker->offset };
	pd_record_frame(record, header);
	if (is_printable(header))
		return pd_fail(err, PD_MALFORMED, walker->offset,
			       "text stands where a record should, as when perf's messages are "
			       "sent to the same file");
	if (!pd_record_check_size(record, err))
		return false;
	if (record->bytes.size > left)
		return pd_fail(err, PD_TRUNCATED, walker->offset,
			       "the data ends inside a record of type %" PRIu32 " and %zu bytes",
			       record->type, record->bytes.size);
	record->bytes.data = pd_walker_peek(walker, record->bytes.size, err);
	return record->bytes.data;
}

bool pd_walker_step(struct pd_walker *walker, struct pd_record *record, struct pd_error *err)
{
	if (walker->legacy_pipe)
		pd_record_adopt_legacy(record);
	record->payload_size = pd_record_payload_size(record);
	if (record->payload_size > walker->end - walker->offset - record->bytes.size)
		return pd_fail(err, PD_TRUNCATED, walker->offset,
			       "the data ends inside the %" PRIu64
			       " bytes that belong to a record of type %" PRIu32,
			       record->payload_size, record->type);
	walker->offset += record->bytes.size + record->payload_size;
	return true;
}
