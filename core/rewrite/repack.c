/*
 * While only plain records change, the index says which blocks to look at, and the rest is copied
 * unread. A change inside compressed or split records takes a walk over all that is stored, since a
 * zstd stream cannot be patched: it is compressed anew.
 */
#include "rewrite/repack.h"

#include "format/container/reader.h"
#include "format/container/resync.h"
#include "format/features/init_map.h"
#include "rewrite/record_edit.h"

enum {
	/* Even if it does not shrink at all, this much fits a record. */
	LARGEST_SLICE = 63 << 10,
	/* Higher levels need hundreds of megabytes. */
	HIGHEST_LEVEL = 9,
	SIMPLEPERF_LEVEL = 3
};

struct packer {
	struct pd_splicer *splicer;
	bool add_entries;

	struct pd_inflater inflater;
	ZSTD_CCtx *compressor;
	size_t slice_size;
	bool ends_frames;
	bool stream_is_broken; /* By a gap. Nobody can expand what follows, so it is copied. */
	pd_buffer slice;       /* Inner records that wait to be compressed. */
	pd_buffer packed;

	pd_buffer pieces; /* SPLIT records as they were stored, and their bodies joined. */
	pd_buffer joined;
	size_t piece_size;
	bool pieces_are_packed;
};

static struct pd_extent extent_of(const struct pd_record *record)
{
	return (struct pd_extent){ record->offset, record->bytes.size };
}

static bool insert_entries(struct packer *packer, uint64_t offset)
{
	struct pd_splicer *splicer = packer->splicer;
	packer->add_entries = false;
	splicer->scratch.count = 0;
	return pd_append_new_records(splicer->edits, &splicer->scratch, splicer->err) &&
	       pd_splice(splicer, (struct pd_extent){ offset, 0 },
			 pd_buffer_bytes(&splicer->scratch));
}

/** Whether a pipe's attrs and features have had their turn when this record comes. */
static bool ends_prelude(const struct pd_record *record)
{
	return record->type < PD_FIRST_TOOL_RECORD || record->type >= PD_FIRST_SIMPLEPERF_RECORD ||
	       pd_is_compressed(record);
}

static bool edit_plain(struct pd_splicer *splicer, const struct pd_record *record)
{
	if (record->type == PD_RECORD_AUXTRACE)
		return pd_note_move(splicer);
	if (pd_edit_record(splicer->edits, record, &splicer->scratch, splicer->err))
		return pd_splice(splicer, extent_of(record), pd_buffer_bytes(&splicer->scratch));
	return !pd_failed(splicer->err);
}

static bool start_compressor(struct packer *packer)
{
	struct pd_splicer *splicer = packer->splicer;
	const struct pd_capture *capture = splicer->edits->capture;
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(
		capture, pd_feature_at_open(capture, PD_FEATURE_COMPRESSED), &buffer, &local);
	pd_read_bytes(&cur, 8, "version and type");
	uint32_t level = pd_read_u32(&cur, "level");
	pd_read_u32(&cur, "ratio");
	/* perf expands each record into a buffer of this size. */
	uint32_t mmap_len = pd_read_u32(&cur, "mmap_len");
	free(buffer.items);
	packer->slice_size = PD_MIN(mmap_len ?: LARGEST_SLICE, LARGEST_SLICE);
	/* simpleperf reads its INIT_MAP and its data with one decoder, so no frame may stay open.
	 */
	packer->ends_frames = pd_is_simpleperf(capture);
	if (level == 0)
		level = packer->ends_frames ? SIMPLEPERF_LEVEL : 1;
	packer->compressor = ZSTD_createCCtx();
	if (!packer->compressor)
		return pd_fail_memory(splicer->err);
	ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel,
			       (int)PD_MIN(level, HIGHEST_LEVEL));
	return pd_pass_on_failure(splicer->err, &local);
}

/** Writes the slice as one record, of the type that was read last. */
static bool write_slice(struct packer *packer, bool last)
{
	struct pd_splicer *splicer = packer->splicer;
	const struct pd_record *outer = &packer->inflater.outer;
	pd_buffer *packed = &packer->packed;
	size_t data_at = PD_RECORD_HEADER_SIZE + (outer->type == PD_RECORD_COMPRESSED2 ? 8 : 0);
	if (packer->slice.count == 0)
		return true;
	if (!pd_reserve(packed, PD_MAX_STORED_RECORD, splicer->err))
		return false;
	ZSTD_inBuffer input = { packer->slice.items, packer->slice.count, 0 };
	ZSTD_outBuffer output = { packed->items + data_at, PD_MAX_STORED_RECORD / 8 * 8 - data_at,
				  0 };
	size_t left = ZSTD_compressStream2(packer->compressor, &output, &input,
					   last && packer->ends_frames ? ZSTD_e_end : ZSTD_e_flush);
	if (left != 0)
		return pd_fail(splicer->err, PD_NO_MEMORY, PD_NO_OFFSET, "cannot compress: %s",
			       ZSTD_getErrorName(left));
	packer->slice.count = 0;
	packed->count = data_at + output.pos;
	if (outer->type == PD_RECORD_COMPRESSED2) {
		pd_store(packed->items + PD_RECORD_HEADER_SIZE, 8, splicer->big_endian, output.pos);
		pd_append_zeros(packed, -packed->count % 8, splicer->err);
	}
	pd_store(packed->items, 4, splicer->big_endian, outer->type);
	pd_store(packed->items + 4, 2, splicer->big_endian, outer->misc);
	pd_store(packed->items + 6, 2, splicer->big_endian, packed->count);
	return pd_output_write(splicer->output, pd_buffer_bytes(packed));
}

/** Writes at the splicer's place, or into the zstd stream. A record is cut only if it must be. */
static bool emit(struct packer *packer, struct pd_bytes bytes, bool compressed)
{
	if (!compressed)
		return pd_output_write(packer->splicer->output, bytes);
	while (bytes.size) {
		if (packer->slice.count + bytes.size > packer->slice_size &&
		    !write_slice(packer, false))
			return false;
		size_t size = PD_MIN(bytes.size, packer->slice_size);
		if (!pd_append(&packer->slice, bytes.data, size, packer->splicer->err))
			return false;
		bytes = (struct pd_bytes){ bytes.data + size, bytes.size - size };
	}
	return true;
}

/** Holds the pieces of a split record back until its end shows whether it changes. */
static bool take_piece(struct packer *packer, const struct pd_record *piece)
{
	struct pd_splicer *splicer = packer->splicer;
	struct pd_cursor body = pd_record_body(piece, splicer->err);
	if (packer->pieces.count > 2 * PD_MAX_RECORD_SIZE)
		return pd_fail(splicer->err, PD_UNSUPPORTED, piece->offset,
			       "cannot rewrite: a split record is too large");
	packer->pieces_are_packed = piece->packed;
	if (!pd_append(&packer->pieces, piece->bytes.data, piece->bytes.size, splicer->err))
		return false;
	if (piece->type == PD_RECORD_SPLIT) {
		packer->piece_size = PD_MAX(packer->piece_size, body.left);
		return pd_append(&packer->joined, body.next, body.left, splicer->err);
	}
	struct pd_record whole = *piece;
	if (packer->joined.count >= PD_RECORD_HEADER_SIZE)
		pd_record_frame(&whole, packer->joined.items);
	if (whole.bytes.size == packer->joined.count &&
	    pd_edit_record(splicer->edits, &whole, &splicer->scratch, splicer->err)) {
		packer->pieces.count = 0;
		if (splicer->scratch.count)
			pd_append_split(pd_buffer_bytes(&splicer->scratch),
					PD_MIN(packer->piece_size,
					       PD_MAX_STORED_RECORD - PD_RECORD_HEADER_SIZE),
					splicer->big_endian, &packer->pieces, splicer->err);
	}
	struct pd_bytes pieces = pd_buffer_bytes(&packer->pieces);
	packer->pieces.count = packer->joined.count = packer->piece_size = 0;
	return !pd_failed(splicer->err) && emit(packer, pieces, piece->packed);
}

static bool is_piece(const struct pd_record *record)
{
	return record->type == PD_RECORD_SPLIT || record->type == PD_RECORD_SPLIT_END;
}

static bool take_inner(struct packer *packer, const struct pd_record *record)
{
	struct pd_splicer *splicer = packer->splicer;
	if (is_piece(record))
		return take_piece(packer, record);
	if (pd_edit_record(splicer->edits, record, &splicer->scratch, splicer->err))
		return emit(packer, pd_buffer_bytes(&splicer->scratch), true);
	return !pd_failed(splicer->err) && emit(packer, record->bytes, true);
}

/** Each inner record is written where its last byte arrived, so that rounds keep their meaning. */
static bool take_compressed(struct packer *packer, const struct pd_record *outer)
{
	struct pd_error *err = packer->splicer->err;
	if (!packer->compressor && !start_compressor(packer))
		return false;
	struct pd_error local;
	local.cause = PD_OK;
	struct pd_record inner;
	bool fed = pd_inflater_feed(&packer->inflater, outer, &local);
	while (fed && pd_inflater_next(&packer->inflater, &inner, &local)) {
		if (!take_inner(packer, &inner))
			return false;
	}
	if (pd_is_damage(&local))
		return pd_fail(err, PD_UNSUPPORTED, outer->offset,
			       "cannot rewrite compressed data that is damaged (%.200s); edit a "
			       "copy of export/perf.data",
			       local.message);
	return pd_pass_on_failure(err, &local) && write_slice(packer, true);
}

static bool take_stored(struct packer *packer, const struct pd_record *record)
{
	if (packer->add_entries && ends_prelude(record) && !insert_entries(packer, record->offset))
		return false;
	if (!is_piece(record) && (!pd_is_compressed(record) || packer->stream_is_broken))
		return edit_plain(packer->splicer, record);
	return pd_splice(packer->splicer, extent_of(record), (struct pd_bytes){ 0 }) &&
	       (is_piece(record) ? take_piece(packer, record) : take_compressed(packer, record));
}

/** What a killed recorder left unfinished stays unfinished, ahead of any bytes that make no record.
 */
static bool write_leftovers(struct packer *packer, uint64_t end)
{
	if (packer->inflater.inside_block)
		return pd_fail(
			packer->splicer->err, PD_UNSUPPORTED, packer->inflater.outer.offset,
			"the compressed data ends inside a zstd block, whose bytes a rewrite "
			"would lose; copy export/perf.data out and edit that");
	return (!packer->add_entries || insert_entries(packer, end)) &&
	       pd_copy_until(packer->splicer, end) &&
	       emit(packer, pd_buffer_bytes(&packer->pieces), packer->pieces_are_packed) &&
	       emit(packer, pd_inflater_remainder(&packer->inflater), true) &&
	       write_slice(packer, true);
}

/** Takes the records up to the next gap or the end, and moves the walker past that gap. */
static bool repack_run(struct packer *packer, struct pd_walker *walker)
{
	struct pd_error *err = packer->splicer->err;
	struct pd_error damage = { 0 };
	struct pd_record record = { 0 };
	struct pd_gap gap;
	while (pd_walker_next(walker, &record, &damage) && take_stored(packer, &record))
		continue;
	if (pd_failed(err) || !pd_pass_on_failure(err, &damage) ||
	    !pd_find_gap(walker, walker->end, &gap, err))
		return false;
	walker->offset += gap.extent.size;
	if (walker->offset < walker->end && (gap.is_text || !packer->inflater.stream))
		return true;
	if (!write_leftovers(packer, gap.extent.offset))
		return false;
	packer->pieces.count = packer->joined.count = packer->piece_size = 0;
	pd_inflater_deinit(&packer->inflater);
	packer->stream_is_broken = true;
	return true;
}

static bool repack(struct packer *packer, struct pd_walker *walker)
{
	bool ok;
	do
		ok = repack_run(packer, walker);
	while (ok && walker->offset < walker->end);
	pd_walker_deinit(walker);
	pd_inflater_deinit(&packer->inflater);
	ZSTD_freeCCtx(packer->compressor);
	free(packer->slice.items);
	free(packer->packed.items);
	free(packer->pieces.items);
	free(packer->joined.items);
	return ok;
}

/** Loads the part's next block that may hold something to edit. False after the last one. */
static bool load_next(struct pd_splicer *splicer, uint32_t part, bool spilled_only,
		      struct pd_reader *reader, size_t *number)
{
	const struct pd_index *index = &splicer->edits->capture->index;
	uint64_t types = pd_editable_types(splicer->edits);
	for (; *number < index->blocks.count && index->blocks.items[*number].part <= part;
	     ++*number) {
		const struct pd_block *block = &index->blocks.items[*number];
		if (block->part == part && block->types & types &&
		    (block->spilled || !spilled_only))
			return pd_keep_going(splicer->output->job) &&
			       pd_reader_load(reader, splicer->edits->capture, (*number)++, types,
					      splicer->output->job);
	}
	return false;
}

static bool packed_records_change(struct pd_splicer *splicer, uint32_t part)
{
	struct pd_reader reader = { 0 };
	struct pd_record record = { 0 };
	size_t number = 0;
	bool changes = false;
	while (!changes && load_next(splicer, part, true, &reader, &number)) {
		while (!changes && pd_reader_next(&reader, &record, splicer->err))
			changes = record.packed && pd_edit_record(splicer->edits, &record,
								  &splicer->scratch, splicer->err);
	}
	pd_reader_deinit(&reader);
	return changes;
}

/** Where the stored records of a pipe's prelude end. */
static uint64_t end_of_prelude(struct pd_walker *walker, struct pd_error *err)
{
	struct pd_error damage = { 0 };
	struct pd_record record = { 0 };
	uint64_t end = walker->offset;
	while (pd_walker_next(walker, &record, &damage) && !ends_prelude(&record))
		end = walker->offset;
	pd_pass_on_failure(err, &damage);
	return end;
}

static bool edit_blocks(struct packer *packer, uint32_t part, uint64_t entries_at)
{
	struct pd_splicer *splicer = packer->splicer;
	struct pd_reader reader = { 0 };
	struct pd_record record = { 0 };
	size_t number = 0;
	while (load_next(splicer, part, false, &reader, &number)) {
		while (!pd_failed(splicer->err) && pd_reader_next(&reader, &record, splicer->err)) {
			if (packer->add_entries && record.offset >= entries_at &&
			    insert_entries(packer, entries_at))
				pd_note_move(splicer);
			if (!record.packed && record.type != PD_RECORD_SAMPLE)
				edit_plain(splicer, &record);
		}
		pd_note_move(splicer);
	}
	pd_reader_deinit(&reader);
	return !pd_failed(splicer->err) &&
	       (!packer->add_entries || insert_entries(packer, entries_at));
}

bool pd_edit_part(struct pd_splicer *splicer, uint32_t part, bool add_entries)
{
	struct packer packer = { splicer, add_entries };
	bool repacks = packed_records_change(splicer, part);
	if (pd_failed(splicer->err))
		return false;
	struct pd_walker walker;
	pd_walker_init(&walker, splicer->edits->capture, part);
	if (repacks)
		return repack(&packer, &walker);
	uint64_t entries_at = add_entries ? end_of_prelude(&walker, splicer->err) : 0;
	pd_walker_deinit(&walker);
	return edit_blocks(&packer, part, entries_at);
}

struct edit_search {
	struct pd_splicer *splicer;
	bool found;
};

static bool find_change(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct edit_search *search = context;
	search->found =
		pd_edit_record(search->splicer->edits, record, &search->splicer->scratch, err);
	return !search->found && !pd_failed(err);
}

bool pd_edit_init_map(struct pd_splicer *splicer, struct pd_extent extent)
{
	struct edit_search search = { splicer };
	struct pd_error damage = { 0 };
	if (!pd_for_each_init_map_record(splicer->edits->capture, find_change, &search, &damage,
					 splicer->err) ||
	    !search.found)
		return !pd_failed(splicer->err);
	struct packer packer = { splicer };
	struct pd_walker walker;
	pd_walker_init(&walker, splicer->edits->capture, 0);
	walker.offset = extent.offset;
	walker.end = extent.offset + extent.size;
	return repack(&packer, &walker);
}
