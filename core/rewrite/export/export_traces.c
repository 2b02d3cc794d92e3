/* The blocks of an export that have hardware trace: planned record by record. */
#include "base/cleanup.h"
#include "rewrite/export/export.h"
#include "rewrite/record_edit.h"

enum {
	SPOOL_STEP = 128 << 10
};

struct planner {
	struct pd_export *export;
	struct pd_job *job;
	struct pd_converter converter;
	ZSTD_DStream *decoder;
};

static bool add_spooled(struct pd_export *export, struct pd_bytes bytes, struct pd_error *err)
{
	struct pd_extent extent = { export->spool.source.size, bytes.size };
	return pd_spool_append(&export->spool, bytes.data, bytes.size, err) &&
	       pd_export_add_copy(export, &export->spool.source, extent, err);
}

/** Spools what a trace expands to. False on failure, and with no error if it is not sound zstd. */
static bool expand_trace(struct planner *planner, const struct pd_source *source,
			 struct pd_extent trace)
{
	struct pd_error *err = &planner->job->error;
	struct pd_export *export = planner->export;
	if (!planner->decoder && !(planner->decoder = ZSTD_createDStream()))
		return pd_fail_memory(err);
	ZSTD_DCtx_reset(planner->decoder, ZSTD_reset_session_only);
	uint64_t limit = PD_EXPANSION_ALLOWANCE + PD_MAX_EXPANSION * source->size;
	uint8_t *room = pd_allocate(2, SPOOL_STEP, err);
	ZSTD_inBuffer input = { room };
	size_t status = 1;
	for (bool full = false;
	     room && (trace.size || input.pos < input.size || (full && status));) {
		if (input.pos == input.size) {
			input = (ZSTD_inBuffer){ room, PD_MIN(trace.size, SPOOL_STEP) };
			pd_source_read(source, trace.offset, room, input.size, err);
			trace = (struct pd_extent){ trace.offset + input.size,
						    trace.size - input.size };
		}
		ZSTD_outBuffer output = { room + SPOOL_STEP, SPOOL_STEP };
		status = export->spool.source.size < limit && pd_keep_going(planner->job)
				 ? ZSTD_decompressStream(planner->decoder, &output, &input)
				 : SIZE_MAX;
		if (ZSTD_isError(status) ||
		    !pd_spool_append(&export->spool, output.dst, output.pos, err))
			break;
		full = output.pos == output.size;
	}
	free(room);
	return status == 0 && !pd_failed(err);
}

static bool add_auxtrace(struct planner *planner, const struct pd_record *record)
{
	struct pd_export *export = planner->export;
	struct pd_error *err = &planner->job->error;
	const struct pd_capture *capture = export->conversion.capture;
	const struct pd_source *source = &capture->parts.items[record->part].source;
	struct pd_extent trace = { record->offset + record->bytes.size, record->payload_size };
	struct pd_extent place = { export->size, record->bytes.size };
	uint64_t spooled = export->spool.source.size;
	if (!pd_push(&export->auxtraces, place, err))
		return false;
	if (record->packed)
		return add_spooled(export, record->bytes, err);
	/* When simpleperf compresses its records, it also compresses each trace, by itself. */
	bool is_packed = pd_is_simpleperf(capture) && capture->index.totals.packed_records;
	if (!is_packed || !expand_trace(planner, source, trace))
		return !pd_failed(err) &&
		       pd_export_add_copy(
			       export, source,
			       (struct pd_extent){ record->offset, place.size + trace.size }, err);
	trace = (struct pd_extent){ spooled, export->spool.source.size - spooled };
	size_t since = export->made.size;
	pd_out_write(&export->made, record->bytes.data, record->bytes.size);
	if (!pd_export_add_made(export, since, err))
		return false;
	pd_store((uint8_t *)export->made.data + since + PD_RECORD_HEADER_SIZE, 8,
		 record->big_endian, trace.size);
	return pd_export_add_copy(export, &export->spool.source, trace, err);
}

static bool add_record(struct planner *planner, const struct pd_record *record)
{
	struct pd_export *export = planner->export;
	struct pd_error *err = &planner->job->error;
	struct pd_out *out = planner->converter.enc.out;
	if (record->type == PD_RECORD_AUXTRACE)
		return add_auxtrace(planner, record);
	out->size = 0;
	if (!pd_convert_record(&planner->converter, record))
		return false;
	if (out->failed)
		return pd_fail_memory(err);
	struct pd_bytes converted = { (const uint8_t *)out->data, out->size };
	if (record->packed || !pd_bytes_equal(converted, record->bytes))
		return converted.size == 0 || add_spooled(export, converted, err);
	return pd_export_add_copy(export,
				  &export->conversion.capture->parts.items[record->part].source,
				  (struct pd_extent){ record->offset, converted.size }, err);
}

bool pd_export_plan_traces(struct pd_export *export, size_t block, struct pd_job *job)
{
	struct pd_out out PD_CLEANUP(pd_out_deinit) = { 0 };
	struct planner planner = { export, job };
	struct pd_reader *reader = &planner.converter.reader;
	struct pd_record record = { 0 };
	pd_converter_init(&planner.converter, &export->conversion, &out, job);
	bool ok = pd_reader_load(reader, export->conversion.capture, block, PD_ALL_TYPES, job);
	while (ok && pd_reader_next(reader, &record, &job->error))
		ok = add_record(&planner, &record);
	pd_add_omissions(&export->omissions, &planner.converter.omissions);
	pd_converter_deinit(&planner.converter);
	ZSTD_freeDStream(planner.decoder);
	return pd_keep_going(job);
}
