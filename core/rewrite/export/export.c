/* The export's records, and reading it. */
#include "rewrite/export/export.h"

#include "base/search.h"
#include "format/analysis.h"
#include "format/container/reader.h"
#include "rewrite/output.h"
#include "rewrite/record_edit.h"

enum {
	SPOOL_STEP = 128 << 10
};

struct planner {
	struct pd_export *export;
	struct pd_job *job;
	struct pd_error *err;
	struct pd_reader reader;
	pd_buffer record;
	bool packs_traces;
	ZSTD_DStream *decoder;
};

static bool continues(const struct pd_piece *last, const struct pd_piece *next)
{
	return last->kind == next->kind && next->kind != PD_PIECE_SPILLED &&
	       last->source == next->source &&
	       last->extent.offset + last->extent.size == next->extent.offset;
}

static bool add_piece(struct pd_export *export, struct pd_piece piece, struct pd_error *err)
{
	piece.start = export->size;
	export->size += piece.extent.size;
	size_t count = export->pieces.count;
	if (count && continues(&export->pieces.items[count - 1], &piece)) {
		export->pieces.items[count - 1].extent.size += piece.extent.size;
		return true;
	}
	return piece.extent.size == 0 || pd_push(&export->pieces, piece, err);
}

bool pd_export_add_copy(struct pd_export *export, const struct pd_source *source,
			struct pd_extent extent, struct pd_error *err)
{
	return add_piece(export, (struct pd_piece){ PD_PIECE_COPY, source, extent }, err);
}

bool pd_export_add_made(struct pd_export *export, size_t since, struct pd_error *err)
{
	return add_piece(
		export,
		(struct pd_piece){ PD_PIECE_MADE, NULL, { since, export->made.count - since } },
		err);
}

static bool add_spooled(struct pd_export *export, struct pd_bytes bytes, struct pd_error *err)
{
	struct pd_extent extent = { export->spool.source.size, bytes.size };
	return pd_spool_append(&export->spool, bytes.data, bytes.size, err) &&
	       pd_export_add_copy(export, &export->spool.source, extent, err);
}

/** Whether a record stays in the data. Those of a pipe's header become sections. */
static bool is_kept(const struct pd_capture *capture, uint32_t type)
{
	switch (type) {
	case PD_RECORD_HEADER_ATTR:
	case PD_RECORD_HEADER_FEATURE:
		return capture->header.form != PD_FORM_PIPE;
	case PD_RECORD_FINISHED_ROUND:
		/* The files of a directory follow one another, so time starts again with each. */
		return capture->parts.count == 1;
	case PD_RECORD_HEADER_BUILD_ID:
	case PD_RECORD_COMPRESSED:
	case PD_RECORD_SPLIT_END:
		/* The last two are seen only where they are damaged. */
		return false;
	default:
		/* An older perf gives up at a type of its own kind that it does not know. */
		return type <= PD_RECORD_FINISHED_INIT || type >= PD_FIRST_SIMPLEPERF_RECORD;
	}
}

/** The types that keep a block from being taken whole. */
static uint64_t special_types(const struct pd_capture *capture)
{
	uint64_t types = pd_type_bit(PD_RECORD_AUXTRACE) |
			 pd_type_bit(PD_RECORD_HEADER_TRACING_DATA) |
			 pd_type_bit(PD_RECORD_CPU_MAP) | pd_type_bit(PD_RECORD_SPLIT_END) |
			 pd_type_bit(UINT32_MAX);
	for (uint32_t type = PD_FIRST_TOOL_RECORD; pd_type_bit(type) != pd_type_bit(UINT32_MAX);
	     type++)
		types |= is_kept(capture, type) ? 0 : pd_type_bit(type);
	return types;
}

static bool take_build_id(struct planner *planner, const struct pd_record *record)
{
	struct pd_error damage = { 0 };
	struct pd_build_id_entry entry;
	return !pd_read_build_id(record, false, &entry, &damage) || entry.name.size > PD_MAX_NAME ||
	       pd_append_table_entry(planner->export->capture, &entry, &planner->export->build_ids,
				     planner->err);
}

/** Spools what a trace expands to. False on failure, and with no error if it is not sound zstd. */
static bool expand_trace(struct planner *planner, const struct pd_source *source,
			 struct pd_extent trace)
{
	struct pd_error *err = planner->err;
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
	struct pd_error *err = planner->err;
	const struct pd_source *source = &export->capture->parts.items[record->part].source;
	struct pd_extent trace = { record->offset + record->bytes.size, record->payload_size };
	struct pd_extent place = { export->size, record->bytes.size };
	uint64_t spooled = export->spool.source.size;
	if (!pd_push(&export->auxtraces, place, err))
		return false;
	if (record->packed)
		return add_spooled(export, record->bytes, err);
	if (!planner->packs_traces || !expand_trace(planner, source, trace))
		return !pd_failed(err) &&
		       pd_export_add_copy(
			       export, source,
			       (struct pd_extent){ record->offset, place.size + trace.size }, err);
	trace = (struct pd_extent){ spooled, export->spool.source.size - spooled };
	size_t since = export->made.count;
	if (!pd_append(&export->made, record->bytes.data, record->bytes.size, err))
		return false;
	pd_store(export->made.items + since + PD_RECORD_HEADER_SIZE, 8, record->big_endian,
		 trace.size);
	return pd_export_add_made(export, since, err) &&
	       pd_export_add_copy(export, &export->spool.source, trace, err);
}

/** perf 4.16 wrote a CPU_MAP of any size, and the newest perf insists on whole words. */
static bool add_padded(struct pd_export *export, const struct pd_record *record,
		       struct pd_error *err)
{
	size_t since = export->made.count;
	size_t size = pd_round_up(record->bytes.size, 8);
	if (!pd_append(&export->made, record->bytes.data, record->bytes.size, err) ||
	    !pd_append_zeros(&export->made, size - record->bytes.size, err))
		return false;
	pd_store(export->made.items + since + 6, 2, record->big_endian, size);
	return pd_export_add_made(export, since, err);
}

static bool add_record(struct planner *planner, const struct pd_record *record)
{
	struct pd_export *export = planner->export;
	size_t size = record->bytes.size;
	if (record->type == PD_RECORD_HEADER_BUILD_ID)
		return take_build_id(planner, record);
	if (record->type == PD_RECORD_AUXTRACE)
		return add_auxtrace(planner, record);
	/* The only other record with a payload is the tracing data, which is a feature too. */
	if (!is_kept(export->capture, record->type) || record->payload_size)
		return true;
	if (record->type == PD_RECORD_CPU_MAP && size % 8 && size < PD_MAX_STORED_RECORD - 8)
		return add_padded(export, record, planner->err);
	if (!record->packed)
		return pd_export_add_copy(export,
					  &export->capture->parts.items[record->part].source,
					  (struct pd_extent){ record->offset, size }, planner->err);
	if (size <= PD_MAX_STORED_RECORD)
		return add_spooled(export, record->bytes, planner->err);
	planner->record.count = 0;
	return pd_append_split(record->bytes, PD_MAX_STORED_RECORD - PD_RECORD_HEADER_SIZE,
			       record->big_endian, &planner->record, planner->err) &&
	       add_spooled(export, pd_buffer_bytes(&planner->record), planner->err);
}

static bool add_block(struct planner *planner, size_t number, uint64_t special)
{
	struct pd_capture *capture = planner->export->capture;
	const struct pd_block *block = &capture->index.blocks.items[number];
	/* Only simpleperf's own records can be too large to stand unsplit. */
	if (block->spilled)
		special |= ~(pd_type_bit(PD_FIRST_SIMPLEPERF_RECORD) - 1);
	if (!(block->types & special) && !block->spilled)
		return pd_export_add_copy(planner->export, pd_block_source(capture, block),
					  block->extent, planner->err);
	if (!(block->types & special)) {
		struct pd_extent extent = { number, block->extent.size -
							    sizeof(uint64_t) * block->records };
		return add_piece(planner->export,
				 (struct pd_piece){ PD_PIECE_SPILLED, NULL, extent }, planner->err);
	}
	struct pd_record record = { 0 };
	if (!pd_reader_load(&planner->reader, capture, number, PD_ALL_TYPES, planner->job))
		return false;
	while (pd_reader_next(&planner->reader, &record, planner->err) &&
	       add_record(planner, &record))
		continue;
	return pd_keep_going(planner->job);
}

static bool plan_data(struct pd_export *export, struct pd_job *job)
{
	struct pd_capture *capture = export->capture;
	struct planner planner = { export, job, &job->error };
	/* When simpleperf compresses its records, it also compresses each trace, by itself. */
	planner.packs_traces = pd_is_simpleperf(capture) && capture->index.totals.packed_records;
	uint64_t special = special_types(capture);
	for (size_t number = 0;
	     number < capture->index.blocks.count && add_block(&planner, number, special); number++)
		continue;
	pd_reader_deinit(&planner.reader);
	free(planner.record.items);
	ZSTD_freeDStream(planner.decoder);
	return !pd_failed(&job->error);
}

static void destroy(void *result)
{
	struct pd_export *export = result;
	free(export->pieces.items);
	free(export->made.items);
	free(export->build_ids.items);
	free(export->auxtraces.items);
	pd_spool_deinit(&export->spool);
	free(export);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_export *export = pd_allocate(1, sizeof(*export), &job->error);
	if (!export)
		return NULL;
	export->capture = capture;
	bool ok = pd_index_finish(capture, job) && pd_export_plan_header(export, &job->error);
	uint64_t data_offset = export->size;
	if (ok && plan_data(export, job) && pd_export_plan_features(export, data_offset, job))
		return export;
	destroy(export);
	return NULL;
}

const struct pd_export *pd_export_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

/** Writes a stretch of a spilled block's records, as they would lie side by side. */
static bool read_spilled(struct pd_capture *capture, size_t block, struct pd_extent wanted,
			 struct pd_out *out, struct pd_job *job)
{
	struct pd_reader reader = { 0 };
	struct pd_record record = { 0 };
	bool ok = pd_reader_load(&reader, capture, block, PD_ALL_TYPES, job);
	while (ok && wanted.size && pd_reader_next(&reader, &record, &job->error)) {
		size_t skipped = PD_MIN(wanted.offset, record.bytes.size);
		size_t size = PD_MIN(record.bytes.size - skipped, wanted.size);
		pd_out_write(out, record.bytes.data + skipped, size);
		wanted = (struct pd_extent){ wanted.offset - skipped, wanted.size - size };
	}
	pd_reader_deinit(&reader);
	return !pd_failed(&job->error);
}

static bool read_piece(const struct pd_export *export, const struct pd_piece *piece,
		       struct pd_extent wanted, struct pd_out *out, struct pd_job *job)
{
	if (piece->kind == PD_PIECE_SPILLED)
		return read_spilled(export->capture, piece->extent.offset, wanted, out, job);
	uint64_t offset = piece->extent.offset + wanted.offset;
	if (piece->kind == PD_PIECE_MADE) {
		pd_out_write(out, export->made.items + offset, wanted.size);
		return true;
	}
	char *room = pd_out_room(out, wanted.size);
	out->size += wanted.size;
	return !room || pd_source_read(piece->source, offset, room, wanted.size, &job->error);
}

bool pd_export_read(const struct pd_export *export, struct pd_extent extent, struct pd_out *out,
		    struct pd_job *job)
{
	for (const struct pd_piece *piece = pd_last_at_most(&export->pieces, start, extent.offset);
	     extent.size; piece++) {
		struct pd_extent wanted = { extent.offset - piece->start };
		wanted.size = PD_MIN(extent.size, piece->extent.size - wanted.offset);
		if (!read_piece(export, piece, wanted, out, job))
			return false;
		extent = (struct pd_extent){ extent.offset + wanted.size,
					     extent.size - wanted.size };
	}
	return true;
}
