#include "format/records/record.h"

#include "format/features/feature.h"

enum {
	FIRST_LEGACY = 69,
	LAST_LEGACY_STRING = 72,
	LEGACY_NUMA = 80,
	LAST_LEGACY = 83
};

bool pd_record_looks_legacy(const struct pd_record *record)
{
	if (record->type < FIRST_LEGACY || record->type > LAST_LEGACY_STRING)
		return false;
	struct pd_error err = { 0 };
	struct pd_cursor cur = pd_record_body(record, &err);
	struct pd_bytes text = pd_read_string(&cur, "text");
	return pd_cursor_ok(&cur) && cur.left < 8 && text.size && text.data[0] >= ' ';
}

void pd_record_adopt_legacy(struct pd_record *record)
{
	if (record->type < FIRST_LEGACY || record->type > LAST_LEGACY)
		return;
	record->legacy_feature = (uint8_t)(record->type - FIRST_LEGACY + PD_FEATURE_HOSTNAME);
	/* Before BRANCH_STACK, which has no body, took this number, PMU_MAPPINGS had it. */
	if (record->type == LEGACY_NUMA + 1 && record->bytes.size > PD_RECORD_HEADER_SIZE)
		record->legacy_feature = PD_FEATURE_PMU_MAPPINGS;
	record->type = PD_RECORD_HEADER_FEATURE;
}
