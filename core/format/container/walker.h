/* Steps through the records of one part as they are stored: compressed and split ones too. */
#pragma once

#include "base/source.h"
#include "format/records/record.h"

struct pd_walker {
	const struct pd_source *source;
	uint64_t offset; /* Of the next record. */
	uint64_t end;
	uint64_t goal; /* Little is read ahead past this. */
	uint32_t part;
	bool big_endian;
	bool legacy_pipe;
	pd_buffer window;
	uint64_t window_offset;
};

static inline bool pd_is_known_type(uint32_t type)
{
	return (type >= PD_RECORD_MMAP && type <= PD_RECORD_CALLCHAIN_DEFERRED) ||
	       (type >= PD_FIRST_TOOL_RECORD && type <= PD_RECORD_SCHEDSTAT_DOMAIN) ||
	       (type >= PD_RECORD_KERNEL_SYMBOL && type <= PD_RECORD_DEBUG);
}

/** Whether a framed record, with `room` bytes from its start, is whole and no damage follows. */
PD_INLINE bool pd_header_follows(const struct pd_record *record, size_t room)
{
	size_t size = record->bytes.size;
	if (size < PD_RECORD_HEADER_SIZE || size + PD_RECORD_HEADER_SIZE > room)
		return false;
	const uint8_t *next = record->bytes.data + size;
	return pd_load(next, 4, record->big_endian) <= PD_RECORD_SCHEDSTAT_DOMAIN &&
	       pd_load(next + 6, 2, record->big_endian) >= PD_RECORD_HEADER_SIZE;
}

void pd_walker_init(struct pd_walker *walker, const struct pd_capture *capture, uint32_t part);
void pd_walker_deinit(struct pd_walker *walker);

/** The next size bytes, which the part is known to hold, with more in the window behind them. */
const uint8_t *pd_walker_peek(struct pd_walker *walker, size_t size, struct pd_error *err);

/** Copies bytes that the part is known to hold, and leaves the window where it is. */
bool pd_walker_read(const struct pd_walker *walker, uint64_t offset, void *data, size_t size,
		    struct pd_error *err);

/**
 * Reads the record at walker->offset, without judging its payload or moving on. A record that the
 * damage behind it has reached into is damage too.
 */
bool pd_walker_next_header(struct pd_walker *walker, struct pd_record *record,
			   struct pd_error *err);

/** Moves past that record and its payload. */
bool pd_walker_step(struct pd_walker *walker, struct pd_record *record, struct pd_error *err);

/**
 * The next record, valid until the next call. False at the end, and on failure; after damage,
 * walker->offset is where the whole records end.
 */
PD_INLINE bool pd_walker_next(struct pd_walker *walker, struct pd_record *record,
			      struct pd_error *err)
{
	/* Nearly every record is the kernel's and lies whole in the window. */
	uint64_t at = walker->offset - walker->window_offset;
	if (at < walker->window.count && walker->window.count - at >= PD_RECORD_HEADER_SIZE) {
		*record = (struct pd_record){ .big_endian = walker->big_endian,
					      .part = walker->part,
					      .offset = walker->offset };
		pd_record_frame(record, walker->window.items + at);
		if (record->type < PD_FIRST_TOOL_RECORD && pd_is_known_type(record->type) &&
		    pd_header_follows(record, walker->window.count - at)) {
			walker->offset += record->bytes.size;
			return true;
		}
	}
	return pd_walker_next_header(walker, record, err) && pd_walker_step(walker, record, err);
}
