/* What surrounds the export's records: the header, the attrs and the features. */
#include "format/features/init_map.h"
#include "rewrite/export/export.h"
#include "rewrite/output.h"
#include "rewrite/record_edit.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* PERFILE2 */

enum {
	/* perf refuses an attr that is larger than its own, which had this size up to Linux 6.2. */
	PORTABLE_ATTR_SIZE = 128,
	ATTR_SIZE_AT = 4
};

/** The header's 64-bit words. */
enum {
	MAGIC_WORD,
	SIZE_WORD,
	SLOT_SIZE_WORD,
	ATTRS_WORD,
	DATA_WORD = ATTRS_WORD + 2,
	EVENT_TYPES_WORD = DATA_WORD + 2,
	BITMAP_WORD = EVENT_TYPES_WORD + 2
};

static void store_word(struct pd_export *export, size_t at, uint64_t value)
{
	pd_store(export->made.items + at, 8, export->capture->header.big_endian, value);
}

static void store_extent(struct pd_export *export, size_t at, struct pd_extent extent)
{
	store_word(export, at, extent.offset);
	store_word(export, at + 8, extent.size);
}

static bool append_word(struct pd_export *export, uint64_t value, struct pd_error *err)
{
	return pd_append_uint(&export->made, 8, export->capture->header.big_endian, value, err);
}

/** All attrs of a file have one size: here the least that loses nothing. */
static size_t common_attr_size(const struct pd_events *events)
{
	size_t common = PD_FIRST_ATTR_SIZE;
	for (size_t i = 0; i < events->count; i++) {
		struct pd_bytes attr = events->list[i]->attr.bytes;
		while (attr.size > PORTABLE_ATTR_SIZE && attr.data[attr.size - 1] == 0)
			attr.size--;
		common = PD_MAX(common, pd_round_up(attr.size, 8));
	}
	return common;
}

static bool append_attrs(struct pd_export *export, struct pd_error *err)
{
	const struct pd_events *events = &export->capture->events;
	pd_buffer *made = &export->made;
	uint64_t ids_at = made->count;
	for (size_t i = 0; i < events->count; i++) {
		pd_each(id, &events->list[i]->ids)
			append_word(export, *id, err);
	}
	size_t size = common_attr_size(events);
	struct pd_extent attrs = { made->count, events->count * (size + PD_SECTION_SIZE) };
	if (pd_failed(err) || !pd_append_zeros(made, attrs.size, err))
		return false;
	for (size_t i = 0; i < events->count; i++) {
		const struct pd_event *event = events->list[i];
		size_t at = attrs.offset + i * (size + PD_SECTION_SIZE);
		memcpy(made->items + at, event->attr.bytes.data,
		       PD_MIN(event->attr.bytes.size, size));
		pd_store(made->items + at + ATTR_SIZE_AT, 4, export->capture->header.big_endian,
			 size);
		store_extent(export, at + size, (struct pd_extent){ ids_at, 8 * event->ids.count });
		ids_at += 8 * event->ids.count;
	}
	store_word(export, 8 * SLOT_SIZE_WORD, size + PD_SECTION_SIZE);
	store_extent(export, 8 * ATTRS_WORD, attrs);
	return true;
}

bool pd_export_plan_header(struct pd_export *export, struct pd_error *err)
{
	if (!pd_append_zeros(&export->made, PD_FILE_HEADER_SIZE, err) ||
	    !append_attrs(export, err) || !pd_export_add_made(export, 0, err))
		return false;
	store_word(export, 8 * MAGIC_WORD, MAGIC);
	store_word(export, 8 * SIZE_WORD, PD_FILE_HEADER_SIZE);
	const struct pd_source *source = &export->capture->parts.items[0].source;
	struct pd_extent event_types = export->capture->header.event_types;
	if (event_types.size == 0 || !pd_source_holds(source, event_types))
		return true;
	store_extent(export, 8 * EVENT_TYPES_WORD,
		     (struct pd_extent){ export->size, event_types.size });
	return pd_export_add_copy(export, source, event_types, err);
}

/** The table's whole entries, then those that were records. */
static bool append_build_ids(struct pd_export *export, const struct pd_feature *feature,
			     struct pd_error *err)
{
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor table = pd_feature_load(export->capture, feature, &buffer, &local);
	bool lacks_pids = pd_build_id_table_lacks_pids(table);
	struct pd_record record;
	while (!pd_failed(err) && pd_next_build_id_entry(&table, &record)) {
		struct pd_error damage = { 0 };
		struct pd_build_id_entry entry;
		if (!pd_read_build_id(&record, lacks_pids, &entry, &damage))
			continue;
		if (!lacks_pids)
			pd_append(&export->made, record.bytes.data, record.bytes.size, err);
		else if (entry.name.size <= PD_MAX_NAME)
			pd_append_table_entry(export->capture, &entry, &export->made, err);
	}
	free(buffer.items);
	return pd_pass_on_failure(err, &local) &&
	       pd_append(&export->made, export->build_ids.items, export->build_ids.count, err);
}

static bool append_auxtrace_index(struct pd_export *export, const struct pd_feature *feature,
				  struct pd_error *err)
{
	bool counted = feature && !feature->cut && feature->extent.size
			       ? feature->extent.size % PD_SECTION_SIZE
			       : !pd_is_simpleperf(export->capture);
	if (counted)
		append_word(export, export->auxtraces.count, err);
	pd_each(place, &export->auxtraces) {
		append_word(export, place->offset, err);
		append_word(export, place->size, err);
	}
	return !pd_failed(err);
}

static bool append_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	return pd_is_compressed(record) ||
	       pd_append(context, record->bytes.data, record->bytes.size, err);
}

static bool add_feature(struct pd_export *export, unsigned number, const struct pd_feature *feature,
			struct pd_error *err)
{
	struct pd_error damage = { 0 };
	size_t since = export->made.count;
	if (number == PD_FEATURE_BUILD_ID)
		append_build_ids(export, feature, err);
	else if (number == PD_FEATURE_AUXTRACE)
		append_auxtrace_index(export, feature, err);
	else if (number == PD_FEATURE_INIT_MAP)
		pd_for_each_init_map_record(export->capture, append_record, &export->made, &damage,
					    err);
	else if (feature)
		pd_export_add_copy(export, &feature->source, feature->extent, err);
	return !pd_failed(err) && pd_export_add_made(export, since, err);
}

static const struct pd_feature *feature_of(const struct pd_capture *capture, unsigned number)
{
	const struct pd_feature *late = &capture->late_features[number];
	return pd_feature_at_open(capture, number) ?: late->present ? late : NULL;
}

static bool is_exported(const struct pd_export *export, unsigned number)
{
	const struct pd_capture *capture = export->capture;
	const struct pd_feature *feature = feature_of(capture, number);
	switch (number) {
	case PD_FEATURE_BUILD_ID:
		/* perf assumes this feature in a foreign file that has no host name. */
		return feature || export->build_ids.count ||
		       (capture->header.big_endian && !feature_of(capture, PD_FEATURE_HOSTNAME));
	case PD_FEATURE_AUXTRACE:
		return feature || export->auxtraces.count;
	case PD_FEATURE_COMPRESSED:
	case PD_FEATURE_DIR_FORMAT:
		return false;
	default:
		return feature && !feature->cut;
	}
}

bool pd_export_plan_features(struct pd_export *export, uint64_t data_offset, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	store_extent(export, 8 * DATA_WORD,
		     (struct pd_extent){ data_offset, export->size - data_offset });
	uint64_t bitmap[PD_FEATURE_COUNT / 64] = { 0 };
	size_t slot = export->made.count;
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		if (is_exported(export, number) &&
		    pd_append_zeros(&export->made, PD_SECTION_SIZE, err))
			bitmap[number / 64] |= PD_BIT(number % 64);
	}
	if (pd_failed(err) || !pd_export_add_made(export, slot, err))
		return false;
	for (size_t i = 0; i < PD_COUNT(bitmap); i++)
		store_word(export, 8 * (BITMAP_WORD + i), bitmap[i]);
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		uint64_t start = export->size;
		if (!is_exported(export, number))
			continue;
		if (!add_feature(export, number, feature_of(export->capture, number), err))
			return false;
		store_extent(export, slot, (struct pd_extent){ start, export->size - start });
		slot += PD_SECTION_SIZE;
	}
	return true;
}
