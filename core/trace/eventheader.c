#include "trace/eventheader.h"

#include "trace/eventheader_value.h"

enum {
	LITTLE_ENDIAN_FLAG = 1 << 1,
	EXTENSION_FLAG = 1 << 2,
};

enum {
	METADATA_EXTENSION = 1,
	ACTIVITY_EXTENSION = 2,
	ANOTHER_EXTENSION = 0x8000,
	ACTIVITY_ID_SIZE = 16,
};

struct event {
	struct pd_decoding *d;
	struct pd_cursor cur;
	uint8_t flags;
	uint8_t version;
	uint16_t id;
	uint16_t tag;
	uint8_t opcode;
	uint8_t level;
	struct pd_bytes activities;
	struct pd_bytes definitions; /* NULL data if there is no metadata. */
	struct pd_error flaw;	     /* Damage that leaves some of the fields readable. */
	struct pd_eh_metadata metadata;
};

/** Takes lower-case hex digits off the text; false if there are none, or too many. */
static bool take_hex(struct pd_bytes *text, uint64_t *number)
{
	static const char digits[] = "0123456789abcdef";
	size_t used = 0;
	*number = 0;
	for (; used < text->size; used++) {
		const char *digit = memchr(digits, text->data[used], sizeof(digits) - 1);
		if (!digit)
			break;
		*number = *number << 4 | (uint64_t)(digit - digits);
	}
	*text = (struct pd_bytes){ text->data + used, text->size - used };
	return used > 0 && used <= 16;
}

static bool take_part(struct pd_bytes *text, const char *mark, uint64_t *number)
{
	if (!pd_starts_with(*text, mark))
		return false;
	*text = (struct pd_bytes){ text->data + strlen(mark), text->size - strlen(mark) };
	return take_hex(text, number);
}

bool pd_read_provider(struct pd_bytes tracepoint, struct pd_provider *provider)
{
	/* Each line repeats the name, and the convention's own limit is 255. */
	if (tracepoint.size == 0 || tracepoint.size > 512)
		return false;
	const uint8_t *end = memrchr(tracepoint.data, '_', tracepoint.size);
	if (!end)
		return false;
	uint64_t level;
	provider->name = (struct pd_bytes){ tracepoint.data, (size_t)(end - tracepoint.data) };
	provider->options = (struct pd_bytes){ end, tracepoint.size - provider->name.size };
	return take_part(&provider->options, "_L", &level) &&
	       take_part(&provider->options, "K", &provider->keyword);
}

static bool read_header(struct event *e)
{
	struct pd_cursor *cur = &e->cur;
	const struct pd_trace_format *format = e->d->format;
	pd_read_bytes(cur, format->fields.items[format->common_count].offset, "the common fields");
	e->flags = pd_read_u8(cur, "the EventHeader");
	cur->big_endian = !(e->flags & LITTLE_ENDIAN_FLAG);
	e->version = pd_read_u8(cur, "the EventHeader");
	e->id = pd_read_u16(cur, "the EventHeader");
	e->tag = pd_read_u16(cur, "the EventHeader");
	e->opcode = pd_read_u8(cur, "the EventHeader");
	e->level = pd_read_u8(cur, "the EventHeader");
	return pd_cursor_ok(cur);
}

static void read_extensions(struct event *e)
{
	for (bool more = e->flags & EXTENSION_FLAG; more;) {
		uint16_t size = pd_read_u16(&e->cur, "an extension");
		uint16_t kind = pd_read_u16(&e->cur, "an extension");
		struct pd_bytes data = pd_read_bytes(&e->cur, size, "an extension");
		if (!pd_cursor_ok(&e->cur))
			return;
		more = kind & ANOTHER_EXTENSION;
		kind &= ~ANOTHER_EXTENSION;
		if (kind == METADATA_EXTENSION && !e->definitions.data)
			e->definitions = data;
		else if (kind == ACTIVITY_EXTENSION && !e->activities.data &&
			 (size == ACTIVITY_ID_SIZE || size == 2 * ACTIVITY_ID_SIZE))
			e->activities = data;
		else
			pd_fail(&e->flaw, PD_UNSUPPORTED, 0,
				"an extension of kind %d and %d bytes is unknown or repeated", kind,
				size);
	}
}

static void read_metadata(struct event *e)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_cursor_over(e->definitions, 0, e->cur.big_endian, &damage);
	if (!e->definitions.data)
		pd_fail(&damage, PD_UNSUPPORTED, 0,
			"it has no metadata, so its fields are unknown");
	pd_eh_read_metadata(&cur, &e->metadata);
	if (pd_failed(&damage))
		pd_fail_with(&e->flaw, &damage);
}

/** Lists the fields that have a tag, and in the same order their tags. */
static void describe_tags(const struct pd_eh_metadata *metadata, struct pd_sink *sink)
{
	char room[PD_EH_KEY_ROOM];
	pd_key(sink, "tagged_fields");
	pd_begin_list(sink);
	for (size_t i = 0; i < metadata->count; i++) {
		if (metadata->fields[i].tag)
			pd_value_text(sink, pd_eh_key(metadata, i, room));
	}
	pd_end_list(sink);
	pd_key(sink, "field_tags");
	pd_begin_list(sink);
	for (size_t i = 0; i < metadata->count; i++) {
		if (metadata->fields[i].tag)
			pd_value_hex(sink, metadata->fields[i].tag);
	}
	pd_end_list(sink);
}

static void describe_attributes(const struct pd_eh_metadata *metadata, struct pd_sink *sink)
{
	pd_key(sink, "field_attributes");
	pd_begin_list(sink);
	for (size_t i = 0; i < metadata->count; i++) {
		const struct pd_eh_field *field = &metadata->fields[i];
		struct pd_bytes whole = { field->name.data,
					  field->name.size + field->attributes_size };
		if (field->attributes_size)
			pd_value_text(sink, whole);
	}
	pd_end_list(sink);
}

static void describe_annotations(const struct pd_eh_metadata *metadata, struct pd_sink *sink)
{
	bool tags = false;
	bool attributes = false;
	for (size_t i = 0; i < metadata->count; i++) {
		tags |= metadata->fields[i].tag != 0;
		attributes |= metadata->fields[i].attributes_size != 0;
	}
	if (metadata->attributes.size)
		pd_put_text(sink, "attributes", metadata->attributes);
	if (attributes)
		describe_attributes(metadata, sink);
	if (tags)
		describe_tags(metadata, sink);
}

static void describe_header(const struct event *e, struct pd_sink *sink)
{
	static const char *const flags[] = { "pointer64", "little_endian", "extension" };
	static const char *const activities[] = { "activity", "related_activity" };
	const struct pd_provider *provider = &e->d->format->provider;
	if (e->metadata.name.data)
		pd_put_text(sink, "name", e->metadata.name);
	pd_put_uint(sink, "level", e->level);
	pd_put_hex(sink, "keyword", provider->keyword);
	pd_put_uint(sink, "opcode", e->opcode);
	pd_put_hex(sink, "tag", e->tag);
	pd_put_uint(sink, "event_id", e->id);
	pd_put_uint(sink, "version", e->version);
	pd_put_flags(sink, "flags", e->flags, PD_LABELS(flags));
	if (provider->options.size)
		pd_put_text(sink, "options", provider->options);
	for (size_t i = 0; i < PD_COUNT(activities); i++) {
		if (e->activities.size <= i * ACTIVITY_ID_SIZE)
			break;
		pd_key(sink, activities[i]);
		pd_value_uuid(sink, e->activities.data + i * ACTIVITY_ID_SIZE);
	}
	describe_annotations(&e->metadata, sink);
}

/** Shows one value or a list; or nothing, unless all of it is there. */
static void describe_values(struct event *e, const struct pd_eh_field *field, struct pd_bytes key,
			    bool is_array, size_t count)
{
	struct pd_sink *sink = e->d->sink;
	struct pd_cursor ahead = e->cur;
	for (size_t i = 0; i < count && pd_cursor_ok(&ahead); i++)
		pd_eh_read_value(&ahead, field->encoding);
	if (!pd_cursor_ok(&ahead) || !pd_spend(e->d, field->path_size, e->cur.left - ahead.left))
		return;
	pd_key_text(sink, key);
	if (is_array)
		pd_begin_list(sink);
	for (size_t i = 0; i < count; i++)
		pd_eh_describe_value(field, pd_eh_read_value(&e->cur, field->encoding),
				     e->cur.big_endian, sink);
	if (is_array)
		pd_end_list(sink);
}

static void describe_members(struct event *e, size_t first, size_t end);

static void describe_structs(struct event *e, size_t index, struct pd_bytes key, size_t count)
{
	struct pd_sink *sink = e->d->sink;
	pd_begin_array(sink, key);
	for (size_t i = 0; i < count && pd_cursor_ok(&e->cur); i++) {
		pd_begin_element(sink, i);
		describe_members(e, index + 1, e->metadata.fields[index].next);
		pd_end_object(sink);
	}
	pd_end_array(sink);
}

static void describe_field(struct event *e, size_t index)
{
	const struct pd_eh_field *field = &e->metadata.fields[index];
	char room[PD_EH_KEY_ROOM];
	struct pd_bytes key = pd_eh_key(&e->metadata, index, room);
	bool is_array = field->counted || field->fixed_count;
	size_t count = field->counted ? pd_read_u16(&e->cur, "an array's count")
				      : (field->fixed_count ?: 1);
	/* An empty array of structs is an empty list, so that logfmt has a key for it. */
	if (field->encoding != PD_EH_STRUCT || count == 0) {
		describe_values(e, field, key, is_array, count);
	} else if (is_array) {
		describe_structs(e, index, key, count);
	} else {
		pd_begin_object(e->d->sink, key);
		describe_members(e, index + 1, field->next);
		pd_end_object(e->d->sink);
	}
}

static void describe_members(struct event *e, size_t first, size_t end)
{
	for (size_t i = first; i < end && pd_cursor_ok(&e->cur); i = e->metadata.fields[i].next)
		describe_field(e, i);
}

void pd_describe_eventheader(struct pd_decoding *d)
{
	/* The metadata is large, and is not cleared. */
	struct event e;
	memset(&e, 0, offsetof(struct event, metadata.fields));
	e.d = d;
	e.cur = pd_cursor_over(d->raw, 0, false, d->damage);
	pd_put_text(d->sink, "provider", d->format->provider.name);
	if (read_header(&e)) {
		read_extensions(&e);
		read_metadata(&e);
		describe_header(&e, d->sink);
	}
	pd_begin_object(d->sink, pd_bytes_of("trace"));
	pd_describe_format_fields(d, d->format->common_count);
	describe_members(&e, 0, e.metadata.count);
	pd_end_object(d->sink);
	d->end = d->raw.size - e.cur.left;
	if (pd_failed(&e.flaw))
		pd_fail_with(d->damage, &e.flaw);
}
