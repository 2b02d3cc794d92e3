/* Reads the records of indexed blocks. Any number of readers can work at once. */
#pragma once

#include "format/capture.h"

/** Starts zeroed, and can load one block after another. */
struct pd_reader {
	struct pd_block block;
	pd_buffer buffer;
	size_t next; /* Where the next record starts in the buffer. */
	uint64_t number;
	bool big_endian;
	bool legacy_pipe;
};

/**
 * Loads a block, unless it has none of the types (a set of pd_type_bit()): then there is nothing
 * to read. Past the last block, reader->block.records is 0.
 */
bool pd_reader_load(struct pd_reader *reader, struct pd_capture *capture, size_t block,
		    uint64_t types, struct pd_job *job);

void pd_reader_deinit(struct pd_reader *reader);

/** The file that a block's extent refers to. */
const struct pd_source *pd_block_source(const struct pd_capture *capture,
					const struct pd_block *block);

/**
 * Frames the record that is stored at the start of some bytes of a block, which came from `offset`
 * in the block's source. Sets all but record->number, which depends on the caller; big_endian must
 * be set before. Returns the size that the record takes there, without payload, or 0 if it does
 * not fit.
 */
PD_INLINE size_t pd_block_frame(const struct pd_block *block, struct pd_bytes bytes,
				uint64_t offset, bool legacy_pipe, struct pd_record *record)
{
	size_t prefix = block->spilled ? sizeof(offset) : 0;
	if (bytes.size < prefix + PD_RECORD_HEADER_SIZE)
		return 0;
	if (prefix)
		memcpy(&offset, bytes.data, sizeof(offset));
	pd_record_frame(record, bytes.data + prefix);
	if (record->bytes.size < PD_RECORD_HEADER_SIZE || record->bytes.size > bytes.size - prefix)
		return 0;
	record->packed = offset & PD_SPILLED_PACKED;
	record->offset = offset & ~PD_SPILLED_PACKED;
	record->part = block->part;
	record->legacy_feature = 0;
	record->payload_size = 0;
	if (record->type >= PD_FIRST_TOOL_RECORD) {
		if (legacy_pipe)
			pd_record_adopt_legacy(record);
		record->payload_size = pd_record_payload_size(record);
	}
	return prefix + record->bytes.size;
}

/** The block's next record, of any type. False at the end of the block, and on failure. */
PD_INLINE bool pd_reader_next(struct pd_reader *reader, struct pd_record *record,
			      struct pd_error *err)
{
	if (reader->next >= reader->buffer.count)
		return false;
	struct pd_bytes rest = { reader->buffer.items + reader->next,
				 reader->buffer.count - reader->next };
	record->big_endian = reader->big_endian;
	size_t size =
		pd_block_frame(&reader->block, rest, reader->block.extent.offset + reader->next,
			       reader->legacy_pipe, record);
	if (size == 0) {
		pd_fail_changed(err);
		return false;
	}
	/* Where the next record starts is known only from this one, which no prefetcher sees. */
	__builtin_prefetch(rest.data + PD_MIN(rest.size, 1024));
	record->number = reader->number++;
	reader->next += size;
	if (record->payload_size && !reader->block.spilled)
		reader->next += PD_MIN(record->payload_size, rest.size);
	return true;
}

typedef bool pd_record_visitor(void *context, const struct pd_record *record, struct pd_error *err);

/** Calls visit for each record of the types in the whole capture, in file order, until it fails. */
bool pd_for_each_record(struct pd_capture *capture, uint64_t types, pd_record_visitor *visit,
			void *context, struct pd_job *job);
