/* Planning an export's data, and reading its pieces. */
#include "rewrite/export/export.h"

#include "base/cleanup.h"

enum {
	LARGEST_COPY = 1 << 20,
	BYTES_PER_ENTRY =
		256, /* About what a mapping, a process or an event takes in all tables. */
};

static bool continues(const struct pd_piece *last, const struct pd_piece *next)
{
	return last->kind == next->kind && last->source == next->source &&
	       last->extent.offset + last->extent.size == next->extent.offset &&
	       last->extent.size < LARGEST_COPY;
}

/** Adds bytes that lie side by side, as more of the last piece and as further ones. */
static bool add_stretch(struct pd_export *export, struct pd_piece rest, struct pd_error *err)
{
	export->size += rest.extent.size;
	while (rest.extent.size) {
		size_t count = export->pieces.count;
		struct pd_piece empty = { rest.kind, rest.source, { rest.extent.offset } };
		if (!(count && continues(&export->pieces.items[count - 1], &rest)) &&
		    !pd_push(&export->pieces, empty, err))
			return false;
		struct pd_extent *last = &export->pieces.items[export->pieces.count - 1].extent;
		uint64_t size = PD_MIN(rest.extent.size, LARGEST_COPY - last->size);
		last->size += size;
		rest.extent.offset += size;
		rest.extent.size -= size;
	}
	return true;
}

bool pd_export_add_copy(struct pd_export *export, const struct pd_source *source,
			struct pd_extent extent, struct pd_error *err)
{
	return add_stretch(export, (struct pd_piece){ PD_PIECE_COPY, source, extent }, err);
}

bool pd_export_add_made(struct pd_export *export, size_t since, struct pd_error *err)
{
	struct pd_piece piece = { PD_PIECE_MADE, NULL, { since, export->made.size - since } };
	return export->made.failed ? pd_fail_memory(err) : add_stretch(export, piece, err);
}

static bool has_traces(const struct pd_conversion *conversion, const struct pd_block *block)
{
	return block->types & pd_type_bit(PD_RECORD_AUXTRACE) && !pd_is_selective(conversion);
}

static bool changes(const struct pd_conversion *conversion, const struct pd_block *block)
{
	/* Only simpleperf's own records can be too large to stand unsplit. */
	uint64_t large = block->spilled ? ~(pd_type_bit(PD_FIRST_SIMPLEPERF_RECORD) - 1) : 0;
	return block->types & (conversion->changed_types | large);
}

struct size_counter {
	const struct pd_conversion *conversion;
	uint64_t *sizes; /* Of each block that is converted. */
	struct pd_omissions omissions[PD_MAX_THREADS];
};

static bool count_block(struct pd_step *step)
{
	struct size_counter *counting = step->context;
	const struct pd_conversion *conversion = counting->conversion;
	const struct pd_block *block = &conversion->capture->index.blocks.items[step->index];
	uint64_t *size = &counting->sizes[step->index];
	if (!changes(conversion, block) || has_traces(conversion, block)) {
		/* A spilled block has a word before each record, which says where it came from. */
		*size = block->extent.size - (block->spilled ? 8 * (uint64_t)block->records : 0);
		return true;
	}
	struct pd_out out = { .counting = true };
	struct pd_converter converter PD_CLEANUP(pd_converter_deinit);
	pd_converter_init(&converter, conversion, &out, step->job);
	bool ok = pd_convert_block(&converter, step->index);
	*size = out.size;
	pd_add_omissions(&counting->omissions[step->worker], &converter.omissions);
	return ok;
}

static bool add_block(struct pd_export *export, size_t number, uint64_t size, struct pd_job *job)
{
	const struct pd_conversion *conversion = &export->conversion;
	const struct pd_block *block = &conversion->capture->index.blocks.items[number];
	if (has_traces(conversion, block))
		return pd_export_plan_traces(export, number, job);
	if (!changes(conversion, block) && !block->spilled)
		return pd_export_add_copy(export, pd_block_source(conversion->capture, block),
					  block->extent, &job->error);
	struct pd_piece piece = { PD_PIECE_CONVERTED, NULL, { number, size } };
	export->size += size;
	return size == 0 || pd_push(&export->pieces, piece, &job->error);
}

static bool plan_blocks(struct pd_export *export, struct pd_job *job)
{
	struct pd_capture *capture = export->conversion.capture;
	size_t blocks = capture->index.blocks.count;
	PD_AUTO_FREE uint64_t *sizes = pd_allocate(blocks + 1, sizeof(*sizes), &job->error);
	struct size_counter counting = { &export->conversion, sizes };
	if (!sizes || !pd_parallel(&capture->pool, blocks, count_block, &counting, job))
		return false;
	for (size_t i = 0; i < PD_MAX_THREADS; i++)
		pd_add_omissions(&export->omissions, &counting.omissions[i]);
	for (size_t number = 0; number < blocks; number++) {
		if (!add_block(export, number, sizes[number], job))
			return false;
	}
	return true;
}

static bool plan_data(struct pd_export *export, struct pd_job *job)
{
	struct pd_extent *data = &export->header.data;
	struct pd_encoder enc = pd_export_encoder(export);
	size_t since = export->made.size;
	data->offset = export->size;
	if ((pd_is_redacted(&export->conversion) && !pd_export_put_init_map(export, job)) ||
	    !pd_export_add_made(export, since, &job->error) || !plan_blocks(export, job))
		return false;
	/* A file with no data passes for one whose recorder was killed. */
	since = export->made.size;
	if (export->size == data->offset)
		pd_end_record(&enc, pd_begin_record(&enc, PD_RECORD_FINISHED_ROUND, 0));
	if (!pd_export_add_made(export, since, &job->error))
		return false;
	data->size = export->size - data->offset;
	return true;
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	struct pd_export *export = result;
	return pd_conversion_init(&export->conversion, query, (enum pd_export_form)key.number,
				  job) &&
	       pd_export_plan_header(export, &job->error) && plan_data(export, job) &&
	       pd_export_plan_features(export, job);
}

static void deinit(void *result)
{
	struct pd_export *export = result;
	pd_conversion_deinit(&export->conversion);
	free(export->pieces.items);
	pd_out_deinit(&export->made);
	free(export->auxtraces.items);
	pd_spool_deinit(&export->spool);
}

/** A temporary file counts as if it were memory, so that many filters cannot fill the disk. */
static size_t footprint(const void *result)
{
	const struct pd_export *export = result;
	const struct pd_conversion *conversion = &export->conversion;
	const struct pd_references *references = &conversion->references;
	size_t entries = references->regions.capacity + references->processes.entries.count +
			 conversion->events.count;
	return export->made.capacity + export->pieces.capacity * sizeof(struct pd_piece) +
	       entries * BYTES_PER_ENTRY + conversion->recount.spool.source.size +
	       conversion->marks.spool.source.size;
}

const struct pd_export *pd_export_of(const struct pd_query *query, enum pd_export_form form,
				     struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_export), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ .number = form }, job);
}

static bool read_converted(const struct pd_export *export, struct pd_extent extent,
			   struct pd_out *out, struct pd_job *job)
{
	size_t start = out->size;
	struct pd_converter converter PD_CLEANUP(pd_converter_deinit);
	pd_converter_init(&converter, &export->conversion, out, job);
	return pd_convert_block(&converter, extent.offset) &&
	       (out->size - start == extent.size || pd_fail_changed(&job->error));
}

bool pd_export_read(const struct pd_export *export, size_t number, struct pd_out *out,
		    struct pd_job *job)
{
	const struct pd_piece *piece = &export->pieces.items[number];
	struct pd_extent extent = piece->extent;
	char *room = pd_out_room(out, extent.size);
	if (room && piece->kind == PD_PIECE_CONVERTED)
		return read_converted(export, extent, out, job);
	out->size += extent.size;
	if (room && piece->kind == PD_PIECE_COPY)
		return pd_source_read(piece->source, extent.offset, room, extent.size, &job->error);
	if (room)
		memcpy(room, export->made.data + extent.offset, extent.size);
	return true;
}
