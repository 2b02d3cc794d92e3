#include "format/container/walker.h"

#include "format/capture.h"
#include "format/container/resync.h"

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

bool pd_walker_read(const struct pd_walker *walker, uint64_t offset, void *data, size_t size,
		    struct pd_error *err)
{
	uint64_t at = offset - walker->window_offset;
	if (at > walker->window.count || size > walker->window.count - at)
		return pd_source_read(walker->source, offset, data, size, err);
	memcpy(data, walker->window.items + at, size);
	return true;
}

static bool is_zeros(const uint8_t *word)
{
	return pd_all_zero((struct pd_bytes){ word, 8 });
}

static bool is_text(const uint8_t *word)
{
	for (size_t i = 0; i < 8; i++) {
		if ((word[i] < ' ' && word[i] != '\n') || word[i] > '~')
			return false;
	}
	return true;
}

/** Frames the record and checks what its header alone tells. */
static bool frame(const struct pd_walker *walker, const uint8_t *header, uint64_t offset,
		  struct pd_record *record, struct pd_error *err)
{
	*record = (struct pd_record){ .big_endian = walker->big_endian,
				      .part = walker->part,
				      .offset = offset };
	pd_record_frame(record, header);
	if (is_zeros(header))
		return pd_fail(err, PD_MALFORMED, offset, "zeros stand where a record should");
	if (is_text(header))
		return pd_fail(err, PD_MALFORMED, offset,
			       "text stands where a record should, as when perf's messages are "
			       "sent to the same file");
	if (!pd_record_check_size(record, err))
		return false;
	if (record->bytes.size > walker->end - offset)
		return pd_fail(err, PD_TRUNCATED, offset,
			       "the data ends inside a record of type %" PRIu32 " and %zu bytes",
			       record->type, record->bytes.size);
	return true;
}

/** Zeros or text on both sides of a record's end have most likely begun inside it. */
static bool ends_in_damage(const struct pd_record *record)
{
	const uint8_t *end = record->bytes.data + record->bytes.size;
	/* Others end with padding. */
	if (record->type >= PD_FIRST_TOOL_RECORD && !pd_is_compressed(record))
		return false;
	return (is_zeros(end - 8) && is_zeros(end)) || (is_text(end - 8) && is_text(end));
}

/**
 * A header is believed if another follows its record, where the window must reach. If none does,
 * the record may be the last before the damage, or be a part of it.
 */
static bool check_against_next(struct pd_walker *walker, struct pd_record *record,
			       struct pd_error *err)
{
	uint64_t end = record->offset + record->bytes.size;
	struct pd_record next;
	struct pd_error damage;
	damage.cause = PD_OK;
	bool next_fits =
		frame(walker, record->bytes.data + record->bytes.size, end, &next, &damage);
	bool known = pd_is_known_type(record->type);
	/* A known type on either side of the boundary vouches for it, even where the data is cut.
	 */
	bool vouched = (known && (next_fits || pd_header_follows(record, SIZE_MAX))) ||
		       (pd_is_known_type(next.type) && damage.cause != PD_MALFORMED);
	if (vouched || pd_record_payload_size(record))
		return true;
	if (known && ends_in_damage(record))
		return pd_fail(err, PD_MALFORMED, record->offset,
			       "a record of type %" PRIu32 " runs into %s", record->type,
			       is_zeros(next.bytes.data) ? "zeros" : "text");
	/* Its size is wrong if records start inside it. An unknown type before damage is noise. */
	struct pd_gap gap = { 0 };
	if ((known || next_fits) && !pd_find_gap(walker, end, &gap, err))
		return false;
	if (gap.extent.size < record->bytes.size)
		return pd_fail(err, PD_MALFORMED, record->offset,
			       "no record follows what reads as one of type %" PRIu32
			       " and %zu bytes",
			       record->type, record->bytes.size);
	record->bytes.data = pd_walker_peek(walker, record->bytes.size, err);
	return record->bytes.data;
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
	if (!header || !frame(walker, header, walker->offset, record, err))
		return false;
	size_t with_next = record->bytes.size + PD_RECORD_HEADER_SIZE;
	record->bytes.data = pd_walker_peek(walker, PD_MIN(with_next, left), err);
	return record->bytes.data && (with_next > left || check_against_next(walker, record, err));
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
