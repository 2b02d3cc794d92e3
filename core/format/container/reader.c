#include "format/container/reader.h"

const struct pd_source *pd_block_source(const struct pd_capture *capture,
					const struct pd_block *block)
{
	return block->spilled ? &capture->index.spill.spool.source
			      : &capture->parts.items[block->part].source;
}

bool pd_reader_load(struct pd_reader *reader, struct pd_capture *capture, size_t block,
		    uint64_t types, struct pd_job *job)
{
	reader->buffer.count = 0;
	reader->next = 0;
	if (!pd_index_block(capture, block, &reader->block, job))
		return false;
	reader->number = reader->block.first_record;
	reader->big_endian = capture->header.big_endian;
	reader->legacy_pipe = capture->header.legacy_pipe;
	return !(reader->block.types & types) ||
	       pd_source_load(pd_block_source(capture, &reader->block), reader->block.extent,
			      &reader->buffer, &job->error);
}

void pd_reader_deinit(struct pd_reader *reader)
{
	free(reader->buffer.items);
	*reader = (struct pd_reader){ 0 };
}

bool pd_for_each_record(struct pd_capture *capture, uint64_t types, pd_record_visitor *visit,
			void *context, struct pd_job *job)
{
	if (!pd_index_finish(capture, job))
		return false;
	struct pd_reader reader = { 0 };
	struct pd_record record;
	for (size_t block = 0; pd_keep_going(job); block++) {
		if (!pd_reader_load(&reader, capture, block, types, job) || !reader.block.records)
			break;
		while (pd_reader_next(&reader, &record, &job->error)) {
			if (pd_type_bit(record.type) & types &&
			    !visit(context, &record, &job->error))
				break;
		}
	}
	pd_reader_deinit(&reader);
	return !pd_failed(&job->error);
}
