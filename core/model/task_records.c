#include "model/task_records.h"

#include "base/cleanup.h"
#include "base/spool.h"
#include "format/analysis.h"
#include "format/records/mapping.h"

enum {
	MEMORY_LIMIT = 8 << 20
};

struct copied_records {
	struct pd_gate gate;
	struct pd_spool spool; /* For each record, a pd_record and then its bytes. */
	PD_VECTOR(struct pd_extent) blocks;
};

static void *create(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct copied_records *copies = pd_allocate(1, sizeof(*copies), &job->error);
	if (copies) {
		pd_gate_init(&copies->gate);
		copies->spool.memory_limit = MEMORY_LIMIT;
	}
	return copies;
}

static void destroy(void *result)
{
	struct copied_records *copies = result;
	pd_spool_deinit(&copies->spool);
	free(copies->blocks.items);
	free(copies);
}

static bool copy_new_blocks(struct copied_records *copies, struct pd_capture *capture,
			    struct pd_job *job)
{
	struct pd_error *err = &job->error;
	uint64_t types = PD_TASK_TYPES | pd_type_bit(PD_RECORD_HEADER_BUILD_ID);
	struct pd_reader reader PD_CLEANUP(pd_reader_deinit) = { 0 };
	pd_buffer bytes PD_AUTO_FREE = { 0 };
	while (copies->blocks.count < capture->index.blocks.count && pd_keep_going(job) &&
	       pd_reader_load(&reader, capture, copies->blocks.count, types, job)) {
		bytes.count = 0;
		for (struct pd_record record; pd_reader_next(&reader, &record, err);) {
			if (pd_type_bit(record.type) & types &&
			    pd_append(&bytes, &record, sizeof(record), err))
				pd_append(&bytes, record.bytes.data, record.bytes.size, err);
		}
		struct pd_extent extent = { copies->spool.source.size, bytes.count };
		if (pd_failed(err) ||
		    !pd_spool_append(&copies->spool, bytes.items, bytes.count, err) ||
		    !pd_push(&copies->blocks, extent, err))
			return false;
	}
	return !pd_failed(err);
}

static bool visit_block(const pd_buffer *bytes, uint64_t types, pd_record_visitor *visit,
			void *context, struct pd_error *err)
{
	struct pd_record record;
	for (size_t at = 0; at < bytes->count; at += sizeof(record) + record.bytes.size) {
		memcpy(&record, bytes->items + at, sizeof(record));
		record.bytes.data = bytes->items + at + sizeof(record);
		if (pd_type_bit(record.type) & types && !visit(context, &record, err))
			return false;
	}
	return true;
}

bool pd_for_each_task_record(struct pd_capture *capture, uint64_t types, pd_record_visitor *visit,
			     void *context, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create, destroy, .is_shared = true };
	if (!capture->recording)
		return pd_for_each_record(capture, types, visit, context, job);
	struct copied_records *copies = pd_analyse(capture, &analysis, 0, job);
	if (!copies || !pd_index_finish(capture, job) || !pd_gate_enter(&copies->gate, job))
		return false;
	pd_buffer bytes PD_AUTO_FREE = { 0 };
	bool ok = copy_new_blocks(copies, capture, job);
	for (size_t i = 0; ok && i < capture->index.blocks.count; i++) {
		struct pd_extent extent = copies->blocks.items[i];
		ok = !extent.size ||
		     (pd_keep_going(job) &&
		      pd_source_load(&copies->spool.source, extent, &bytes, &job->error) &&
		      visit_block(&bytes, types, visit, context, &job->error));
	}
	pd_gate_leave(&copies->gate);
	return ok;
}
