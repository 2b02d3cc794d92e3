#include "format/records/sideband.h"

#include "format/records/describe.h"

bool pd_sideband_has_name(uint32_t type)
{
	return type == PD_RECORD_COMM || type == PD_RECORD_KSYMBOL || type == PD_RECORD_CGROUP;
}

bool pd_is_sideband(uint32_t type)
{
	switch (type) {
	case PD_RECORD_LOST:
	case PD_RECORD_EXIT:
	case PD_RECORD_THROTTLE:
	case PD_RECORD_UNTHROTTLE:
	case PD_RECORD_FORK:
	case PD_RECORD_LOST_SAMPLES:
	case PD_RECORD_SWITCH:
	case PD_RECORD_SWITCH_CPU_WIDE:
		return true;
	default:
		return pd_sideband_has_name(type);
	}
}

bool pd_read_sideband(const struct pd_record *record, struct pd_sideband *sideband,
		      struct pd_error *damage)
{
	struct pd_cursor cur = pd_record_body(record, damage);
	const struct pd_field *fields = pd_record_kind_of(record->type)->fields;
	*sideband = (struct pd_sideband){ record->type, record->misc };
	for (size_t i = 0; fields && fields[i].name; i++)
		sideband->values[i] = pd_read_uint(&cur, fields[i].size, fields[i].name);
	if (pd_sideband_has_name(record->type))
		sideband->name = pd_read_padded(&cur, cur.left, "name");
	return pd_cursor_ok(&cur);
}
