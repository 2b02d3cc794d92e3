/* What surrounds the export's records: the header, the attrs and the table of features. */
#include "base/cleanup.h"
#include "rewrite/export/export.h"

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
	if (event_types.size == 0 || !pd_source_holds(source, event_types) ||
	    pd_is_redacted(&export->conversion))
		return true;
	export->header.event_types = (struct pd_extent){ export->size, event_types.size };
	return pd_export_add_copy(export, source, event_types, err);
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
		if (!pd_export_chooses_feature(export, number))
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
		if (!pd_export_plan_feature(export, number, job))
			return false;
		pd_encode_extent(&enc, (struct pd_extent){ start, export->size - start });
	}
	if (!fill_in(export, table_at, &late, err))
		return false;
	pd_encode_file_header(&enc, &export->header, bitmap);
	return fill_in(export, 0, &late, err);
}
