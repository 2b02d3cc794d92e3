/* What surrounds the export's records: the header, the attrs and the features. */
#include "base/cleanup.h"
#include "format/features/init_map.h"
#include "rewrite/export/export.h"
#include "rewrite/record_edit.h"

bool pd_export_plan_header(struct pd_export *export, struct pd_error *err)
{
	const struct pd_capture *capture = export->conversion.capture;
	struct pd_encoder enc = pd_export_encoder(export);
	pd_out_repeat(enc.out, 0, PD_FILE_HEADER_SIZE);
	pd_encode_attrs(&enc, pd_converted_events(&export->conversion), &export->header);
	if (!pd_export_add_made(export, 0, err))
		return false;
	const struct pd_source *source = &capture->parts.items[0].source;
	struct pd_extent event_types = capture->header.event_types;
	if (event_types.size == 0 || !pd_source_holds(source, event_types))
		return true;
	export->header.event_types = (struct pd_extent){ export->size, event_types.size };
	return pd_export_add_copy(export, source, event_types, err);
}

static void put_build_id(struct pd_export *export, const struct pd_record *record, bool lacks_pid,
			 bool is_in_table)
{
	struct pd_encoder enc = pd_export_encoder(export);
	struct pd_error damage = { 0 };
	struct pd_build_id_entry entry;
	if (!pd_read_build_id(record, lacks_pid, &entry, &damage))
		return;
	if (is_in_table && !lacks_pid)
		pd_out_write(enc.out, record->bytes.data, record->bytes.size);
	else if (entry.name.size <= PD_MAX_NAME)
		pd_encode_build_id(&enc, &entry);
}

static bool put_build_id_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	put_build_id(context, record, false, false);
	return true;
}

/** The table's whole entries, then those that were records. */
static void put_build_ids(struct pd_export *export, const struct pd_feature *feature,
			  struct pd_job *job)
{
	struct pd_capture *capture = export->conversion.capture;
	struct pd_error local = { 0 };
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	struct pd_cursor table = pd_feature_load(capture, feature, &buffer, &local);
	bool lacks_pids = pd_build_id_table_lacks_pids(table);
	struct pd_record record;
	while (pd_next_build_id_entry(&table, &record))
		put_build_id(export, &record, lacks_pids, true);
	if (pd_pass_on_failure(&job->error, &local))
		pd_for_each_record(capture, pd_type_bit(PD_RECORD_HEADER_BUILD_ID),
				   put_build_id_record, export, job);
}

static void put_auxtrace_index(struct pd_export *export, const struct pd_feature *feature)
{
	struct pd_encoder enc = pd_export_encoder(export);
	bool counted = feature && !feature->cut && feature->extent.size
			       ? feature->extent.size % PD_SECTION_SIZE
			       : !pd_is_simpleperf(export->conversion.capture);
	if (counted)
		pd_encode_uint(&enc, 8, export->auxtraces.count);
	pd_each(place, &export->auxtraces)
		pd_encode_extent(&enc, *place);
}

static bool put_init_map_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	if (!pd_is_compressed(record))
		pd_out_write(context, record->bytes.data, record->bytes.size);
	return true;
}

static bool add_feature(struct pd_export *export, unsigned number, const struct pd_feature *feature,
			struct pd_job *job)
{
	const struct pd_conversion *conversion = &export->conversion;
	struct pd_encoder enc = pd_export_encoder(export);
	struct pd_error *err = &job->error;
	struct pd_error damage = { 0 };
	size_t since = export->made.size;
	if (number == PD_FEATURE_BUILD_ID)
		put_build_ids(export, feature, job);
	else if (number == PD_FEATURE_AUXTRACE)
		put_auxtrace_index(export, feature);
	else if (number == PD_FEATURE_EVENT_DESC && conversion->changes_events)
		pd_encode_event_desc(&enc, pd_converted_events(conversion));
	else if (number == PD_FEATURE_INIT_MAP)
		pd_for_each_init_map_record(conversion->capture, put_init_map_record, &export->made,
					    &damage, err);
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
	struct pd_capture *capture = export->conversion.capture;
	const struct pd_feature *feature = feature_of(capture, number);
	switch (number) {
	case PD_FEATURE_BUILD_ID:
		/* perf assumes this feature in a foreign file that has no host name. */
		return feature ||
		       pd_index_types_seen(&capture->index) &
			       pd_type_bit(PD_RECORD_HEADER_BUILD_ID) ||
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

/** Fills room that was left in export->made, and empties `late`. */
static bool fill_in(struct pd_export *export, size_t at, struct pd_out *late, struct pd_error *err)
{
	if (late->failed)
		return pd_fail_memory(err);
	if (late->size)
		memcpy(export->made.data + at, late->data, late->size);
	late->size = 0;
	return true;
}

bool pd_export_plan_features(struct pd_export *export, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	uint64_t bitmap[PD_FEATURE_COUNT / 64] = { 0 };
	size_t table_at = export->made.size;
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		if (!is_exported(export, number))
			continue;
		bitmap[number / 64] |= PD_BIT(number % 64);
		pd_out_repeat(&export->made, 0, PD_SECTION_SIZE);
	}
	if (!pd_export_add_made(export, table_at, err))
		return false;
	struct pd_out late PD_CLEANUP(pd_out_deinit) = { 0 };
	struct pd_encoder enc = { &late, export->conversion.big_endian };
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		uint64_t start = export->size;
		if (!(bitmap[number / 64] & PD_BIT(number % 64)))
			continue;
		if (!add_feature(export, number, feature_of(export->conversion.capture, number),
				 job))
			return false;
		pd_encode_extent(&enc, (struct pd_extent){ start, export->size - start });
	}
	if (!fill_in(export, table_at, &late, err))
		return false;
	pd_encode_file_header(&enc, &export->header, bitmap);
	return fill_in(export, 0, &late, err);
}
