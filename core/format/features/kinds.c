#include "format/features/kinds.h"

#include <stdio.h>

/* Repeated keys and compressed records let a small feature ask for any amount of text. */
enum {
	MAX_TEXT_SIZE = 256 << 20
};

const struct pd_feature_kind *pd_feature_kind_of(uint32_t number)
{
	static const struct pd_feature_kind *const tables[] = {
		pd_machine_features,
		pd_recording_features,
		pd_bpf_features,
		pd_simpleperf_features,
	};
	for (size_t i = 0; i < PD_COUNT(tables); i++) {
		for (const struct pd_feature_kind *kind = tables[i]; kind->name; kind++) {
			if (kind->number == number)
				return kind;
		}
	}
	return NULL;
}

const char *pd_feature_name(uint32_t number, char room[PD_TYPE_NAME_SIZE])
{
	const struct pd_feature_kind *kind = pd_feature_kind_of(number);
	if (kind)
		return kind->name;
	snprintf(room, PD_TYPE_NAME_SIZE, "unknown_%" PRIu32, number);
	return room;
}

bool pd_feature_has_room(struct pd_feature_reading *r)
{
	return r->sink->out->size <= MAX_TEXT_SIZE ||
	       pd_fail(r->cur.err, PD_UNSUPPORTED, r->shown, "its text passes the limit of %d MB",
		       MAX_TEXT_SIZE >> 20);
}

bool pd_feature_accept(struct pd_feature_reading *r)
{
	if (!pd_cursor_ok(&r->cur) || !pd_feature_has_room(r))
		return false;
	r->shown = r->cur.offset;
	return true;
}

bool pd_feature_row(struct pd_feature_reading *r, const char *key)
{
	if (!pd_feature_accept(r))
		return false;
	pd_begin_row(r->sink, key);
	return true;
}

bool pd_feature_fields(struct pd_feature_reading *r, const struct pd_field *fields)
{
	if (!pd_cursor_ok(&r->cur))
		return false;
	bool whole = pd_describe_fields(&r->cur, fields, r->sink);
	r->shown = r->cur.offset;
	return whole;
}

void pd_feature_list(struct pd_feature_reading *r, void (*item)(struct pd_feature_reading *r))
{
	uint32_t count = pd_read_u32(&r->cur, "the count");
	for (uint32_t i = 0; i < count && pd_cursor_ok(&r->cur); i++)
		item(r);
}

bool pd_feature_version(struct pd_feature_reading *r, size_t size, uint64_t known)
{
	uint64_t version = pd_read_uint(&r->cur, size, "version");
	if (!pd_feature_accept(r))
		return false;
	pd_put_uint(r->sink, "version", version);
	return version == known || pd_fail(r->cur.err, PD_UNSUPPORTED, r->cur.offset - size,
					   "the layout of version %" PRIu64 " is unknown", version);
}

void pd_describe_string_feature(struct pd_feature_reading *r)
{
	/* Old perf leaves the section empty where it could not find the value. */
	struct pd_bytes text = r->cur.left ? pd_read_string(&r->cur, "the text") : pd_bytes_of("");
	if (pd_feature_accept(r))
		pd_value_text(r->sink, text);
}

static void describe_number(struct pd_feature_reading *r, size_t size)
{
	uint64_t value = pd_read_uint(&r->cur, size, "the value");
	if (pd_feature_accept(r))
		pd_value_uint(r->sink, value);
}

void pd_describe_u32_feature(struct pd_feature_reading *r)
{
	describe_number(r, 4);
}

void pd_describe_u64_feature(struct pd_feature_reading *r)
{
	describe_number(r, 8);
}
