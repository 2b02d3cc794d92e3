/*
 * The file is copied from front to back, whatever the order of its sections. Those that can change
 * are edited on the way; then every stored offset is patched to where its target has landed.
 */
#include "rewrite/rewrite.h"

#include "rewrite/record_edit.h"
#include "rewrite/repack.h"
#include "rewrite/simpleperf.h"

enum {
	ATTRS_AT = 24,
	DATA_AT = 40,
	EVENT_TYPES_AT = 56,
	BITMAP_AT = 72,
	/* Sections that are no feature. */
	DATA_SECTION = PD_FEATURE_COUNT,
	TABLE_SECTION,
	OTHER_SECTION,
	PAIRS_AT_ONCE = 4096
};

struct section {
	struct pd_extent extent; /* What the file holds of it. */
	unsigned number;	 /* A feature's, or one of those above. */
};

struct rewriting {
	struct pd_splicer splicer;
	const struct pd_capture *capture;
	PD_VECTOR(struct section) sections;
	bool table_is_whole;
	bool makes_build_ids; /* The build-ID feature is new, or was empty. */
	bool adds_slot;
	struct pd_extent landed[OTHER_SECTION]; /* For those that were edited. */
	bool edited[OTHER_SECTION];
};

static bool edit_build_ids(struct pd_splicer *splicer, struct pd_extent extent, bool with_new)
{
	if (extent.size > PD_MAX_FEATURE_SIZE)
		return pd_fail(
			splicer->err, PD_UNSUPPORTED, extent.offset,
			"cannot rewrite a build-ID table that is larger than the limit of %d MB",
			PD_MAX_FEATURE_SIZE >> 20);
	pd_buffer table = { 0 };
	splicer->scratch.count = 0;
	bool ok = pd_source_load(splicer->source, extent, &table, splicer->err) &&
		  pd_edit_table(splicer->edits, pd_buffer_bytes(&table), with_new,
				&splicer->scratch, splicer->err) &&
		  pd_splice(splicer, extent, pd_buffer_bytes(&splicer->scratch));
	free(table.items);
	return ok;
}

static bool (*const simpleperf_editors[PD_FEATURE_COUNT])(struct pd_splicer *, struct pd_extent) = {
	[PD_FEATURE_FILE] = pd_edit_file_feature,
	[PD_FEATURE_DEBUG_UNWIND] = pd_edit_debug_unwind,
	[PD_FEATURE_FILE2] = pd_edit_file2_feature,
	[PD_FEATURE_ETM_BRANCH_LIST] = pd_edit_branch_list,
	[PD_FEATURE_INIT_MAP] = pd_edit_init_map,
};

static bool is_editable(unsigned number)
{
	if (number >= PD_FEATURE_COUNT)
		return number != OTHER_SECTION;
	return number == PD_FEATURE_BUILD_ID || simpleperf_editors[number];
}

static bool add_section(struct rewriting *rewriting, struct pd_extent extent, unsigned number)
{
	uint64_t size = rewriting->splicer.source->size;
	extent.offset = PD_MIN(extent.offset, size);
	extent.size = PD_MIN(extent.size, size - extent.offset);
	struct section section = { extent, number };
	bool needed = extent.size || number == DATA_SECTION ||
		      (number == TABLE_SECTION && rewriting->makes_build_ids);
	return !needed || pd_push(&rewriting->sections, section, rewriting->splicer.err);
}

static int compare_sections(const void *a, const void *b)
{
	const struct section *left = a;
	const struct section *right = b;
	int by_offset = PD_ORDER(left->extent.offset, right->extent.offset);
	int empty_first = PD_ORDER(left->extent.size > 0, right->extent.size > 0);
	return by_offset ?: empty_first ?: PD_ORDER(left->number, right->number);
}

static struct pd_extent load_extent(const uint8_t *at, bool big_endian)
{
	return (struct pd_extent){ pd_load(at, 8, big_endian), pd_load(at + 8, 8, big_endian) };
}

static bool read_extent(struct pd_splicer *splicer, uint64_t offset, struct pd_extent *extent)
{
	uint8_t bytes[PD_SECTION_SIZE] = { 0 };
	bool ok = pd_source_read(splicer->source, offset, bytes, sizeof(bytes), splicer->err);
	*extent = load_extent(bytes, splicer->big_endian);
	return ok;
}

/** Where the attr slot of an event says where its IDs are. */
static uint64_t place_of_ids(const struct pd_capture *capture, size_t event)
{
	return capture->events.list[event]->offset + capture->header.attr_size - PD_SECTION_SIZE;
}

/** How many slots of the feature table the file holds. */
static size_t held_slots(const struct rewriting *rewriting)
{
	struct pd_extent table = rewriting->capture->header.feature_table;
	uint64_t size = rewriting->splicer.source->size;
	return table.offset > size ? 0 : PD_MIN(table.size, size - table.offset) / PD_SECTION_SIZE;
}

/** Which byte of the header holds a feature's bit. The bitmap is an array of the writer's longs. */
static size_t bitmap_byte(const struct pd_header *header, unsigned number)
{
	return BITMAP_AT +
	       (header->big_endian ? (number / 8) ^ (header->bitmap_word - 1) : number / 8);
}

/** Calls visit for each slot that the file holds, with the extent that it states. */
static bool for_each_slot(struct rewriting *rewriting,
			  bool (*visit)(struct rewriting *rewriting, unsigned number,
					struct pd_extent stated))
{
	struct pd_splicer *splicer = &rewriting->splicer;
	const struct pd_header *header = &rewriting->capture->header;
	uint8_t start[PD_FILE_HEADER_SIZE];
	size_t slots = held_slots(rewriting);
	if (slots && !pd_source_read(splicer->source, 0, start, sizeof(start), splicer->err))
		return false;
	for (unsigned number = 0, slot = 0; number < PD_FEATURE_COUNT && slot < slots; number++) {
		struct pd_extent stated;
		if (!(start[bitmap_byte(header, number)] >> number % 8 & 1))
			continue;
		if (!read_extent(splicer,
				 header->feature_table.offset + (uint64_t)PD_SECTION_SIZE * slot++,
				 &stated) ||
		    !visit(rewriting, number, stated))
			return false;
	}
	return true;
}

static bool add_feature(struct rewriting *rewriting, unsigned number, struct pd_extent stated)
{
	return add_section(rewriting, stated, number);
}

/** Bytes that two sections share cannot change for one and stay for the other. */
static bool check_overlaps(struct rewriting *rewriting)
{
	uint64_t end = 0;
	uint64_t end_of_changing = 0;
	pd_each(section, &rewriting->sections) {
		bool changes =
			is_editable(section->number) || section->number == PD_FEATURE_AUXTRACE;
		if (section->extent.offset < (changes ? end : end_of_changing))
			return pd_fail(rewriting->splicer.err, PD_UNSUPPORTED,
				       section->extent.offset,
				       "cannot rewrite: the capture's sections overlap; edit a "
				       "copy of export/perf.data");
		end = PD_MAX(end, section->extent.offset + section->extent.size);
		end_of_changing = changes ? end : end_of_changing;
	}
	return true;
}

static bool list_sections(struct rewriting *rewriting)
{
	const struct pd_capture *capture = rewriting->capture;
	const struct pd_header *header = &capture->header;
	struct pd_extent start = { 0, header->size == PD_EARLY_HEADER_SIZE ? header->size
									   : PD_FILE_HEADER_SIZE };
	if (!pd_source_holds(rewriting->splicer.source, start) ||
	    header->data.offset > rewriting->splicer.source->size)
		return pd_fail(rewriting->splicer.err, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "cannot rewrite: the file ends before its data begins");
	if (!add_section(rewriting, start, OTHER_SECTION) ||
	    !add_section(rewriting, header->attrs, OTHER_SECTION) ||
	    !add_section(rewriting, header->event_types, OTHER_SECTION) ||
	    !add_section(rewriting, capture->parts.items[0].records, DATA_SECTION) ||
	    !add_section(rewriting, header->feature_table, TABLE_SECTION) ||
	    !for_each_slot(rewriting, add_feature))
		return false;
	for (size_t i = 0; i < capture->events.count; i++) {
		struct pd_extent ids;
		if (!read_extent(&rewriting->splicer, place_of_ids(capture, i), &ids) ||
		    !add_section(rewriting, ids, OTHER_SECTION))
			return false;
	}
	pd_sort(&rewriting->sections, compare_sections);
	return check_overlaps(rewriting);
}

/** Makes room for the new feature's slot, which is patched later, and writes the feature there. */
static bool make_build_ids(struct rewriting *rewriting, struct pd_extent table)
{
	static const uint8_t slot[PD_SECTION_SIZE];
	struct pd_splicer *splicer = &rewriting->splicer;
	struct pd_extent end = { table.offset + table.size, 0 };
	if (!pd_splice(splicer, end,
		       (struct pd_bytes){ slot, rewriting->adds_slot ? sizeof(slot) : 0 }))
		return false;
	uint64_t start = pd_output_size(splicer->output);
	if (!edit_build_ids(splicer, end, true))
		return false;
	rewriting->landed[PD_FEATURE_BUILD_ID] =
		(struct pd_extent){ start, pd_output_size(splicer->output) - start };
	return true;
}

static bool edit_section(struct rewriting *rewriting, const struct section *section)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	switch (section->number) {
	case DATA_SECTION:
		return pd_edit_part(splicer, 0,
				    splicer->edits->new_entries && !rewriting->table_is_whole);
	case TABLE_SECTION:
		return !rewriting->makes_build_ids || make_build_ids(rewriting, section->extent);
	case PD_FEATURE_BUILD_ID:
		return edit_build_ids(splicer, section->extent, rewriting->table_is_whole);
	default:
		return simpleperf_editors[section->number](splicer, section->extent);
	}
}

static bool edit_sections(struct rewriting *rewriting)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	pd_each(section, &rewriting->sections) {
		if (!is_editable(section->number))
			continue;
		uint64_t start = pd_landing(splicer, section->extent.offset);
		if (!edit_section(rewriting, section) || !pd_note_move(splicer))
			return false;
		uint64_t end = pd_landing(splicer, section->extent.offset + section->extent.size);
		rewriting->landed[section->number] = (struct pd_extent){ start, end - start };
		rewriting->edited[section->number] = true;
	}
	return true;
}

static bool patch_word(struct pd_splicer *splicer, uint64_t at, uint64_t value)
{
	uint8_t bytes[8];
	pd_store(bytes, sizeof(bytes), splicer->big_endian, value);
	return pd_output_patch(splicer->output, at, (struct pd_bytes){ bytes, sizeof(bytes) });
}

/** The size to state for a cut section. Wrapping round would make it look whole, and short. */
static uint64_t with_missing(uint64_t size, uint64_t missing)
{
	return size + PD_MIN(missing, UINT64_MAX - size);
}

static bool patch_header(struct rewriting *rewriting)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	const struct pd_header *header = &rewriting->capture->header;
	struct pd_extent data = rewriting->landed[DATA_SECTION];
	/* A killed capture goes on stating no size, and a cut one as much more as it did. */
	uint64_t missing = header->data.size - rewriting->capture->parts.items[0].records.size;
	if (!patch_word(splicer, ATTRS_AT, pd_moved(splicer, header->attrs.offset)) ||
	    !patch_word(splicer, DATA_AT, data.offset) ||
	    !patch_word(splicer, DATA_AT + 8,
			header->unfinished ? 0 : with_missing(data.size, missing)) ||
	    (header->event_types.size &&
	     !patch_word(splicer, EVENT_TYPES_AT, pd_moved(splicer, header->event_types.offset))))
		return false;
	if (!rewriting->adds_slot)
		return true;
	uint8_t bits;
	size_t at = bitmap_byte(header, PD_FEATURE_BUILD_ID);
	if (!pd_source_read(splicer->source, at, &bits, 1, splicer->err))
		return false;
	bits |= 1 << PD_FEATURE_BUILD_ID;
	return pd_output_patch(splicer->output, at, (struct pd_bytes){ &bits, 1 });
}

static bool patch_attrs(struct rewriting *rewriting)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	for (size_t i = 0; i < rewriting->capture->events.count; i++) {
		uint64_t place = place_of_ids(rewriting->capture, i);
		struct pd_extent ids;
		if (!read_extent(splicer, place, &ids))
			return false;
		uint64_t moved = pd_moved(splicer, ids.offset);
		if (ids.size && moved != ids.offset &&
		    !patch_word(splicer, pd_moved(splicer, place), moved))
			return false;
	}
	return true;
}

static bool append_slot(struct rewriting *rewriting, struct pd_extent extent)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	return pd_append_uint(&splicer->scratch, 8, splicer->big_endian, extent.offset,
			      splicer->err) &&
	       pd_append_uint(&splicer->scratch, 8, splicer->big_endian, extent.size, splicer->err);
}

static bool append_new_slot(struct rewriting *rewriting)
{
	rewriting->adds_slot = false;
	return append_slot(rewriting, rewriting->landed[PD_FEATURE_BUILD_ID]);
}

static bool move_slot(struct rewriting *rewriting, unsigned number, struct pd_extent stated)
{
	if (rewriting->adds_slot && number > PD_FEATURE_BUILD_ID && !append_new_slot(rewriting))
		return false;
	struct pd_extent extent = rewriting->landed[number];
	if (rewriting->edited[number])
		extent.size = with_missing(
			extent.size,
			stated.size - rewriting->capture->features[number].extent.size);
	else if (number != PD_FEATURE_BUILD_ID || !rewriting->makes_build_ids)
		extent = (struct pd_extent){ pd_moved(&rewriting->splicer, stated.offset),
					     stated.size };
	return append_slot(rewriting, extent);
}

static bool patch_feature_table(struct rewriting *rewriting)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	splicer->scratch.count = 0;
	return for_each_slot(rewriting, move_slot) &&
	       (!rewriting->adds_slot || append_new_slot(rewriting)) &&
	       pd_output_patch(splicer->output, rewriting->landed[TABLE_SECTION].offset,
			       pd_buffer_bytes(&splicer->scratch));
}

/** Pairs of offset and size. perf puts a count before them, and simpleperf does not. */
static bool patch_auxtrace_index(struct rewriting *rewriting)
{
	struct pd_splicer *splicer = &rewriting->splicer;
	const struct pd_feature *index =
		pd_feature_at_open(rewriting->capture, PD_FEATURE_AUXTRACE);
	if (!index)
		return true;
	bool counted = index->cut ? !pd_is_simpleperf(rewriting->capture)
				  : index->extent.size % PD_SECTION_SIZE >= 8;
	pd_buffer *pairs = &splicer->scratch;
	for (uint64_t at = counted ? 8 : 0; at + 8 <= index->extent.size; at += pairs->count) {
		struct pd_extent some = { index->extent.offset + at,
					  PD_MIN(index->extent.size - at,
						 PAIRS_AT_ONCE * PD_SECTION_SIZE) };
		if (!pd_source_load(splicer->source, some, pairs, splicer->err))
			return false;
		for (size_t i = 0; i + 8 <= pairs->count; i += PD_SECTION_SIZE) {
			uint64_t offset = pd_load(pairs->items + i, 8, splicer->big_endian);
			pd_store(pairs->items + i, 8, splicer->big_endian,
				 pd_moved(splicer, offset));
		}
		if (!pd_output_patch(splicer->output, pd_moved(splicer, some.offset),
				     pd_buffer_bytes(pairs)))
			return false;
	}
	return true;
}

static bool finish(struct pd_splicer *splicer)
{
	return pd_copy_until(splicer, splicer->source->size) && pd_output_flush(splicer->output);
}

static bool rewrite_file_form(struct rewriting *rewriting)
{
	const struct pd_header *header = &rewriting->capture->header;
	const struct pd_feature *build_ids =
		pd_feature_at_open(rewriting->capture, PD_FEATURE_BUILD_ID);
	rewriting->table_is_whole =
		!header->unfinished && !header->cut && header->size != PD_EARLY_HEADER_SIZE &&
		pd_source_holds(rewriting->splicer.source, header->feature_table);
	rewriting->makes_build_ids = rewriting->splicer.edits->new_entries &&
				     rewriting->table_is_whole &&
				     (!build_ids || build_ids->extent.size == 0);
	rewriting->adds_slot = rewriting->makes_build_ids && !build_ids;
	return list_sections(rewriting) && edit_sections(rewriting) &&
	       finish(&rewriting->splicer) && patch_header(rewriting) && patch_attrs(rewriting) &&
	       patch_feature_table(rewriting) && patch_auxtrace_index(rewriting);
}

bool pd_rewrite_part(struct pd_edits *edits, uint32_t part, struct pd_output *output)
{
	struct pd_capture *capture = edits->capture;
	struct rewriting rewriting = {
		.splicer = { edits, &capture->parts.items[part].source, output, &output->job->error,
			     capture->header.big_endian },
		.capture = capture,
	};
	struct pd_splicer *splicer = &rewriting.splicer;
	bool ok = pd_index_finish(capture, output->job);
	if (ok && !pd_edits_change_anything(edits))
		ok = finish(splicer);
	else if (ok && part == 0 && capture->header.form != PD_FORM_PIPE)
		ok = rewrite_file_form(&rewriting);
	else if (ok)
		ok = pd_edit_part(splicer, part, part == 0 && edits->new_entries) &&
		     finish(splicer);
	free(rewriting.sections.items);
	pd_splicer_deinit(splicer);
	return ok;
}
