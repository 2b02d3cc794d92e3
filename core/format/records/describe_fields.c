/* Fixed layouts, from their tables. */
#include "format/records/describe.h"

void pd_describe_value(const struct pd_field *field, uint64_t value, struct pd_sink *sink)
{
	switch (field->show) {
	case PD_UINT:
		pd_value_uint(sink, value);
		break;
	case PD_INT:
		pd_value_int(sink, pd_sign_extend(value, field->size));
		break;
	case PD_HEX:
	case PD_RESERVED:
		pd_value_hex(sink, value);
		break;
	case PD_LABEL:
		pd_value_label(sink, value, field->labels);
		break;
	case PD_FLAGS:
		pd_value_flags(sink, value, field->labels);
		break;
	}
}

bool pd_describe_fields(struct pd_cursor *cur, const struct pd_field *fields, struct pd_sink *sink)
{
	for (const struct pd_field *field = fields; field->name; field++) {
		uint64_t value = pd_read_uint(cur, field->size, field->name);
		if (!pd_cursor_ok(cur))
			return false;
		if (field->identity || field->show == PD_RESERVED)
			continue;
		pd_key(sink, field->name);
		pd_describe_value(field, value, sink);
	}
	return pd_cursor_ok(cur);
}

bool pd_describe_columns(struct pd_cursor *cur, uint64_t count, const struct pd_field *fields,
			 struct pd_sink *sink)
{
	size_t stride = fields->size;
	for (const struct pd_field *field = fields + 1; field->name; field++)
		stride += field->size;
	size_t size = stride * pd_check_count(cur, count, stride, fields->name);
	struct pd_bytes table = pd_read_bytes(cur, size, fields->name);
	size_t column = 0;
	for (const struct pd_field *field = fields; field->name && pd_cursor_ok(cur); field++) {
		if (field->show != PD_RESERVED) {
			pd_key(sink, field->name);
			pd_begin_list(sink);
			for (size_t at = column; at < table.size; at += stride)
				pd_describe_value(
					field,
					pd_load(table.data + at, field->size, cur->big_endian),
					sink);
			pd_end_list(sink);
		}
		column += field->size;
	}
	return pd_cursor_ok(cur);
}
