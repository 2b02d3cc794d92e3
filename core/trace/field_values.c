/* The values of a format's fields. */
#include "trace/decoding.h"
#include "trace/short_fields.h"

/** Finds a dynamic field's data from the field's own bytes. False if it lies outside. */
static bool follow_location(const struct pd_trace_field *field, struct pd_bytes payload,
			    bool big_endian, struct pd_bytes *value)
{
	uint64_t word = pd_load(value->data, field->size, big_endian);
	size_t start = word & 0xffff;
	size_t size = word >> 16;
	if (field->array == PD_TRACE_REL_LOC)
		start += field->offset + field->size;
	if (start > payload.size)
		return false;
	struct pd_bytes rest = { payload.data + start, payload.size - start };
	/* The two-byte form has no length, and ends at a NUL. */
	if (field->size == 2)
		size = pd_until_nul(rest).size + 1;
	*value = (struct pd_bytes){ rest.data, size };
	return size <= rest.size;
}

bool pd_locate_field(const struct pd_trace_field *field, struct pd_bytes payload, bool big_endian,
		     struct pd_bytes *value)
{
	if (field->offset + field->size > payload.size)
		return false;
	*value = (struct pd_bytes){ payload.data + field->offset, field->size };
	if (field->array <= PD_TRACE_FIXED)
		return true;
	if (field->array != PD_TRACE_TAIL)
		return follow_location(field, payload, big_endian, value);
	value->size = payload.size - field->offset;
	value->size -= value->size % field->element_size;
	return true;
}

static void put_number(struct pd_sink *sink, const struct pd_trace_field *field, const uint8_t *at,
		       bool big_endian)
{
	uint64_t number = pd_load(at, field->element_size, big_endian);
	if (field->kind == PD_TRACE_SIGNED)
		pd_value_int(sink, pd_sign_extend(number, field->element_size));
	else if (field->kind == PD_TRACE_UNSIGNED)
		pd_value_uint(sink, number);
	else
		pd_value_hex(sink, number);
}

static void put_numbers(struct pd_sink *sink, const struct pd_trace_field *field,
			struct pd_bytes value, bool big_endian)
{
	pd_begin_list(sink);
	for (size_t at = 0; at < value.size; at += field->element_size)
		put_number(sink, field, value.data + at, big_endian);
	pd_end_list(sink);
}

static void put_value(struct pd_sink *sink, const struct pd_trace_field *field,
		      struct pd_bytes value, bool big_endian)
{
	if (field->kind == PD_TRACE_STRING)
		pd_value_text(sink, pd_until_nul(value));
	else if (field->array == PD_TRACE_SCALAR && field->kind != PD_TRACE_BYTES)
		put_number(sink, field, value.data, big_endian);
	else if (field->kind == PD_TRACE_BYTES || value.size % field->element_size)
		pd_value_bytes(sink, value);
	else
		put_numbers(sink, field, value, big_endian);
}

static void put_key(struct pd_sink *sink, struct pd_bytes key)
{
	size_t skipped = !sink->follows;
	pd_out_write(sink->out, key.data + skipped, key.size - skipped);
}

static void fail_outside(struct pd_decoding *d, const struct pd_trace_field *first, size_t count)
{
	if (count == 1)
		pd_fail(d->damage, PD_MALFORMED, 0,
			"the field %s is outside the payload's %zu bytes", first->name,
			d->raw.size);
	else
		pd_fail(d->damage, PD_MALFORMED, 0,
			"the field %s and %zu more are outside the payload's %zu bytes",
			first->name, count - 1, d->raw.size);
}

void pd_describe_format_fields(struct pd_decoding *d, size_t count)
{
	const struct pd_trace_format *format = d->format;
	enum pd_trace_key style = d->sink->style == PD_JSON ? PD_KEY_JSON : PD_KEY_LOGFMT;
	const struct pd_trace_field *first_outside = NULL;
	size_t outside = 0;
	if (d->bare)
		style = PD_KEY_BARE;
	for (size_t i = d->own_only ? format->common_count : 0; i < count; i++) {
		i = pd_put_short_fields(d, i, count, style);
		if (i == count)
			break;
		const struct pd_trace_field *field = &format->fields.items[i];
		struct pd_bytes value;
		if (!pd_locate_field(field, d->raw, format->big_endian, &value)) {
			first_outside = first_outside ?: field;
			outside++;
			continue;
		}
		if (!pd_spend(d, field->keys[PD_KEY_BARE].size, value.size))
			return;
		put_key(d->sink, field->keys[style]);
		put_value(d->sink, field, value, format->big_endian);
		d->end = PD_MAX(d->end, field->offset + field->size);
		d->end = PD_MAX(d->end, (size_t)(value.data - d->raw.data) + value.size);
	}
	if (first_outside)
		fail_outside(d, first_outside, outside);
}
