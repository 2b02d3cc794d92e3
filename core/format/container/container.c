/* Reads the header, the attr section and the feature table. */
#include "format/container/growth.h"

enum {
	BITMAP_SIZE = PD_FEATURE_COUNT / 8,
	MAX_ATTR_SLOT = 65536,
	MAX_ID_BYTES = 64 << 20,
	START_SIZE = 512
};

static bool absorb(struct pd_capture *capture, const char *area, struct pd_error *err)
{
	return pd_absorb(&capture->problems, area, 0, err);
}

static struct pd_extent read_extent(struct pd_cursor *cur, const char *what)
{
	struct pd_extent extent;
	extent.offset = pd_read_u64(cur, what);
	extent.size = pd_read_u64(cur, what);
	return extent;
}

/** The part of an extent that the source holds. */
static struct pd_extent clip(const struct pd_source *source, struct pd_extent extent)
{
	extent.offset = PD_MIN(extent.offset, source->size);
	extent.size = PD_MIN(extent.size, source->size - extent.offset);
	return extent;
}

/** Loads what the file holds of a section. If that is not all of it, *err says so. */
static struct pd_cursor load_section(struct pd_capture *capture, struct pd_extent section,
				     const char *what, pd_buffer *buffer, struct pd_error *err)
{
	const struct pd_source *source = &capture->parts.items[0].source;
	struct pd_extent held = clip(source, section);
	if (held.size < section.size) {
		pd_fail(err, PD_TRUNCATED, section.offset,
			"%s: %" PRIu64 " bytes stated, but the file has only %" PRIu64 " there",
			what, section.size, held.size);
		absorb(capture, "header", err);
	}
	pd_source_load(source, held, buffer, err);
	return pd_cursor_over((struct pd_bytes){ buffer->items, buffer->count }, held.offset,
			      capture->header.big_endian, err);
}

static bool read_ids(struct pd_capture *capture, struct pd_event *event, struct pd_extent section,
		     uint64_t *budget, struct pd_error *err)
{
	/* Many slots could name one huge section; together they cannot outweigh the file. */
	if (section.size > *budget) {
		pd_fail(err, PD_MALFORMED, event->offset,
			"attr %zu states %" PRIu64 " bytes of IDs, more than the file can hold",
			event->index, section.size);
		return absorb(capture, "attr", err);
	}
	*budget -= section.size;
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = load_section(capture, section, "an attr's IDs", &buffer, err);
	while (cur.left >= 8 && pd_cursor_ok(&cur))
		pd_events_add_id(&capture->events, event, pd_read_u64(&cur, "ID"), 0, err);
	free(buffer.items);
	return pd_cursor_ok(&cur);
}

static bool read_attrs(struct pd_capture *capture, struct pd_error *err)
{
	const struct pd_header *header = &capture->header;
	uint64_t slot = header->attr_size;
	if (slot < PD_FIRST_ATTR_SIZE + PD_SECTION_SIZE || slot > MAX_ATTR_SLOT)
		return pd_fail(err, PD_MALFORMED, 16, "attr_size cannot be %" PRIu64, slot);
	struct pd_extent section = header->attrs;
	section.size = PD_MIN(section.size, PD_MIN(slot * (PD_MAX_EVENTS + 1), PD_MAX_ATTR_BYTES));
	uint64_t budget = PD_MIN(capture->parts.items[0].source.size, MAX_ID_BYTES);
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = load_section(capture, section, "the attrs", &buffer, err);
	while (cur.left && pd_cursor_ok(&cur)) {
		uint64_t offset = cur.offset;
		struct pd_bytes attr = pd_read_bytes(&cur, slot - PD_SECTION_SIZE, "an attr");
		struct pd_extent ids = read_extent(&cur, "the place of an attr's IDs");
		if (!pd_cursor_ok(&cur))
			break;
		struct pd_event *event =
			pd_events_add(&capture->events, attr, header->big_endian, 0, err);
		if (!event)
			break;
		event->offset = offset;
		read_ids(capture, event, ids, &budget, err);
	}
	free(buffer.items);
	if (section.size < header->attrs.size)
		pd_fail(err, PD_UNSUPPORTED, cur.offset, "the attrs go on past the limit of %d MB",
			PD_MAX_ATTR_BYTES >> 20);
	return pd_cursor_ok(&cur);
}

static bool bitmap_has(const struct pd_header *header, const uint8_t *bitmap, unsigned number)
{
	size_t bits = 8 * header->bitmap_word;
	const uint8_t *word = bitmap + number / bits * header->bitmap_word;
	return pd_load(word, header->bitmap_word, header->big_endian) >> number % bits & 1;
}

/** The bitmap is an array of the writer's longs, whose size shows in where the set bits land. */
static void guess_bitmap_word(struct pd_header *header, const uint8_t *bitmap)
{
	header->bitmap_word = 8;
	if (!header->big_endian || bitmap_has(header, bitmap, PD_FEATURE_HOSTNAME))
		return;
	bool low_features_as_64 = pd_load(bitmap + 4, 4, true) != 0;
	header->bitmap_word = 4;
	if (low_features_as_64 && !bitmap_has(header, bitmap, PD_FEATURE_HOSTNAME))
		header->bitmap_word = 8;
}

static bool add_feature(struct pd_capture *capture, unsigned number, struct pd_extent section,
			struct pd_error *err)
{
	const struct pd_source *source = &capture->parts.items[0].source;
	struct pd_feature *feature = &capture->features[number];
	*feature = (struct pd_feature){
		.present = true,
		.number = number,
		.source = *source,
		.extent = clip(source, section),
		.offset = section.offset,
	};
	feature->cut = feature->extent.size < section.size;
	if (feature->cut)
		pd_fail(err, PD_TRUNCATED, section.offset,
			"feature %u: %" PRIu64 " bytes stated, but the file has only %" PRIu64
			" there",
			number, section.size, feature->extent.size);
	return absorb(capture, "feature", err);
}

static bool read_feature_table(struct pd_capture *capture, const uint8_t *bitmap,
			       struct pd_error *err)
{
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = load_section(capture, capture->header.feature_table,
					    "the feature table", &buffer, err);
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		if (cur.left < PD_SECTION_SIZE || !pd_cursor_ok(&cur))
			break;
		if (bitmap_has(&capture->header, bitmap, number))
			add_feature(capture, number, read_extent(&cur, "a feature's place"), err);
	}
	free(buffer.items);
	return pd_cursor_ok(&cur);
}

/** With no data size, a feature table follows, or records: read as an offset, those are huge. */
static bool is_unfinished(const struct pd_capture *capture, struct pd_error *err)
{
	const struct pd_source *source = &capture->parts.items[0].source;
	struct pd_extent table = capture->header.feature_table;
	uint8_t first[8];
	if (capture->header.data.size)
		return false;
	if (table.size == 0)
		return table.offset < source->size;
	if (!pd_source_holds(source, table) || !pd_source_read(source, table.offset, first, 8, err))
		return true;
	uint64_t offset = pd_load(first, 8, capture->header.big_endian);
	return offset < table.offset + table.size || offset > source->size;
}

static bool locate_records(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_header *header = &capture->header;
	struct pd_part *part = &capture->parts.items[0];
	struct pd_extent data = header->data;
	header->unfinished = is_unfinished(capture, err);
	header->cut = !pd_source_holds(&part->source, data);
	if (header->cut) {
		pd_fail(err, PD_TRUNCATED, part->source.size,
			"the file is cut short: its data should be %" PRIu64 " bytes from %#" PRIx64
			", and any features after it are lost",
			data.size, data.offset);
	} else if (header->unfinished) {
		data.size = UINT64_MAX;
		pd_fail(err, PD_TRUNCATED, 48,
			"the data size is 0: the recorder was killed or is still running, so there "
			"are no features; all whole records are shown");
	}
	if (header->cut || header->unfinished)
		header->feature_table = (struct pd_extent){ 0 };
	return absorb(capture, "header", err) &&
	       pd_part_set_records(part, clip(&part->source, data), err);
}

static bool read_file_form(struct pd_capture *capture, struct pd_cursor *cur)
{
	static const uint8_t no_features[BITMAP_SIZE];
	struct pd_header *header = &capture->header;
	struct pd_error *err = cur->err;
	header->attr_size = pd_read_u64(cur, "the header's attr_size");
	header->attrs = read_extent(cur, "the header's attrs section");
	header->data = read_extent(cur, "the header's data section");
	header->event_types = read_extent(cur, "the header's event_types section");
	const uint8_t *bitmap = no_features;
	if (header->size != PD_EARLY_HEADER_SIZE)
		bitmap = pd_read_bytes(cur, BITMAP_SIZE, "the header's feature bitmap").data;
	if (!bitmap || !pd_cursor_ok(cur)) {
		header->cut = true;
		return false;
	}
	if (capture->options.follow == PD_FOLLOW_LAST)
		bitmap = no_features;
	if (header->size != PD_EARLY_HEADER_SIZE && header->size != PD_FILE_HEADER_SIZE)
		pd_fail(err, PD_UNSUPPORTED, 8, "unknown header size %" PRIu64 "; read as %d",
			header->size, PD_FILE_HEADER_SIZE);
	if (!absorb(capture, "header", err))
		return false;
	guess_bitmap_word(header, bitmap);
	header->feature_table.offset = header->data.offset + header->data.size;
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++)
		header->feature_table.size +=
			bitmap_has(header, bitmap, number) ? PD_SECTION_SIZE : 0;
	read_attrs(capture, err);
	return absorb(capture, "attr", err) && locate_records(capture, err) &&
	       read_feature_table(capture, bitmap, err);
}

/** The first record with a type from 69 to 72 tells an old Google pipe from any other. */
static bool detect_legacy_pipe(struct pd_capture *capture, struct pd_error *err)
{
	enum {
		RECORDS_TO_TRY = 1000
	};
	struct pd_walker walker;
	struct pd_record record;
	struct pd_error damage = { 0 };
	pd_walker_init(&walker, capture, 0);
	for (int i = 0; i < RECORDS_TO_TRY && pd_walker_next_header(&walker, &record, &damage);
	     i++) {
		if (record.type >= PD_RECORD_ID_INDEX && record.type <= PD_RECORD_AUXTRACE_ERROR) {
			capture->header.legacy_pipe = pd_record_looks_legacy(&record);
			break;
		}
		if (!pd_walker_step(&walker, &record, &damage))
			break;
	}
	pd_walker_deinit(&walker);
	return pd_pass_on_failure(err, &damage);
}

static bool read_pipe_form(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_part *part = &capture->parts.items[0];
	if (capture->header.form == PD_FORM_DIRECTORY)
		return pd_fail(err, PD_UNSUPPORTED, 8, "a directory's `data` is in pipe form");
	capture->header.form = PD_FORM_PIPE;
	capture->header.data =
		clip(&part->source, (struct pd_extent){ PD_PIPE_HEADER_SIZE, UINT64_MAX });
	return pd_part_set_records(part, capture->header.data, err) &&
	       detect_legacy_pipe(capture, err);
}

bool pd_container_read(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_header *header = &capture->header;
	struct pd_part *part = &capture->parts.items[0];
	uint8_t bytes[START_SIZE];
	struct pd_bytes start = { bytes, PD_MIN(part->source.size, sizeof(bytes)) };
	if (!pd_source_read(&part->source, 0, bytes, start.size, err))
		return false;
	if (!pd_has_capture_magic(start))
		return pd_refuse_foreign(start, err);
	/* The old magic is the same in both byte orders, but the header's size is small. */
	header->old_magic = pd_starts_with(start, "PERFFILE");
	header->big_endian = header->old_magic ? start.size > 8 && bytes[8] == 0 : bytes[0] == '2';
	struct pd_cursor cur = pd_cursor_over(start, 0, header->big_endian, err);
	pd_read_bytes(&cur, 8, "the magic");
	header->size = pd_read_u64(&cur, "the header's size");
	if (header->size == PD_PIPE_HEADER_SIZE)
		read_pipe_form(capture, err);
	else
		read_file_form(capture, &cur);
	capture->recording = capture->options.follow == PD_FOLLOW_LAST ||
			     (capture->options.follow && pd_has_recorder(capture, true));
	return absorb(capture, "header", err);
}
