#include "trace/eventheader_metadata.h"

#include "base/escape.h"
#include "base/number.h"

enum {
	ENCODING_MASK = 0x1f,
	FIXED_ARRAY = 0x20,
	COUNTED_ARRAY = 0x40,
	FORMAT_MASK = 0x7f,
	MORE_FOLLOWS = 0x80,
};

/** Reads `name;key=value;key=value`. Returns the name, which the attributes follow. */
static struct pd_bytes read_name(struct pd_cursor *cur, size_t *attributes_size)
{
	struct pd_bytes name = pd_read_c_string(cur, "a name in the metadata");
	const uint8_t *end = name.size ? memchr(name.data, ';', name.size) : NULL;
	*attributes_size = end ? name.size - (size_t)(end - name.data) : 0;
	name.size -= *attributes_size;
	return name;
}

static bool read_definition(struct pd_cursor *cur, struct pd_eh_field *field)
{
	field->name = read_name(cur, &field->attributes_size);
	uint8_t encoding = pd_read_u8(cur, "a field's encoding");
	uint8_t format = encoding & MORE_FOLLOWS ? pd_read_u8(cur, "a field's format") : 0;
	field->tag = format & MORE_FOLLOWS ? pd_read_u16(cur, "a field's tag") : 0;
	field->fixed_count = encoding & FIXED_ARRAY ? pd_read_u16(cur, "an array's count") : 0;
	field->encoding = encoding & ENCODING_MASK;
	field->format = format & FORMAT_MASK;
	field->counted = encoding & COUNTED_ARRAY;
	if (field->encoding < PD_EH_STRUCT || field->encoding > PD_EH_BINARY)
		return pd_fail(cur->err, PD_UNSUPPORTED, 0, "a field has the unknown encoding %d",
			       field->encoding);
	/* Nothing may be empty: that each element takes a byte or more bounds the work. */
	if (encoding & FIXED_ARRAY && (field->counted || field->fixed_count == 0))
		return pd_fail(cur->err, PD_MALFORMED, 0, "a fixed array is empty or also counted");
	return pd_cursor_ok(cur);
}

/** Whether `inner` reads like the key of something within `outer`, as a.b does for a struct a. */
static bool looks_inside(const struct pd_eh_field *inner, const struct pd_eh_field *outer)
{
	size_t size = outer->name.size;
	return outer->encoding == PD_EH_STRUCT && inner->name.size > size &&
	       inner->name.data[size] == '.' &&
	       memcmp(inner->name.data, outer->name.data, size) == 0;
}

/** A name with # could pass for a numbered one, and in JSON one with \ for an escaped one. */
static bool is_ambiguous(struct pd_bytes name, size_t depth)
{
	return name.size == 0 || memchr(name.data, '#', name.size) ||
	       memchr(name.data, '\\', name.size) ||
	       (depth == 0 && pd_starts_with(name, "common_"));
}

static void number_if_needed(struct pd_eh_field *fields, size_t first_sibling, size_t index,
			     size_t depth)
{
	struct pd_eh_field *field = &fields[index];
	field->numbered = is_ambiguous(field->name, depth);
	for (size_t i = first_sibling; i < index; i = fields[i].next) {
		field->numbered |= pd_bytes_equal(field->name, fields[i].name) ||
				   looks_inside(field, &fields[i]);
		fields[i].numbered |= looks_inside(&fields[i], field);
	}
}

static size_t key_size(const struct pd_eh_field *field)
{
	struct pd_out escaped = { .size = field->name.size, .counting = true };
	if (!pd_is_plain_word(field->name)) {
		escaped.size = 0;
		pd_out_escaped(&escaped, field->name, " =");
	}
	return escaped.size + strlen(field->encoding == PD_EH_STRUCT ? "#512.65535." : "#512");
}

/** Reads one field of a struct, or of the event, with all of its members. */
static bool read_field(struct pd_cursor *cur, struct pd_eh_metadata *metadata, size_t first_sibling,
		       size_t depth, size_t path_size)
{
	size_t index = metadata->count;
	if (index == PD_MAX_TRACE_FIELDS)
		return pd_fail(cur->err, PD_UNSUPPORTED, 0, "it has more than %d fields",
			       PD_MAX_TRACE_FIELDS);
	struct pd_eh_field *field = &metadata->fields[index];
	if (!read_definition(cur, field))
		return false;
	path_size += key_size(field);
	if (path_size > PD_EH_MAX_PATH)
		return pd_fail(cur->err, PD_UNSUPPORTED, 0, "a key would be longer than %d bytes",
			       PD_EH_MAX_PATH);
	size_t members = field->encoding == PD_EH_STRUCT ? field->format : 0;
	if (members && depth == PD_EH_MAX_DEPTH)
		return pd_fail(cur->err, PD_UNSUPPORTED, 0, "structs are nested more than %d deep",
			       PD_EH_MAX_DEPTH);
	field->path_size = (uint16_t)path_size;
	metadata->count++;
	/* Real events have structs that claim more members than the metadata holds. */
	for (; members && cur->left && pd_cursor_ok(cur); members--)
		read_field(cur, metadata, index + 1, depth + 1, path_size);
	if (field->encoding == PD_EH_STRUCT && metadata->count == index + 1)
		pd_fail(cur->err, PD_MALFORMED, 0, "a struct has no fields");
	if (!pd_cursor_ok(cur)) {
		/* With a member unknown, so is the place of each later element. */
		metadata->count = index;
		return false;
	}
	field->next = (uint16_t)metadata->count;
	number_if_needed(metadata->fields, first_sibling, index, depth);
	return true;
}

void pd_eh_read_metadata(struct pd_cursor *cur, struct pd_eh_metadata *metadata)
{
	size_t attributes_size;
	metadata->name = read_name(cur, &attributes_size);
	metadata->attributes = (struct pd_bytes){ 0 };
	if (attributes_size)
		metadata->attributes = (struct pd_bytes){
			metadata->name.data + metadata->name.size + 1,
			attributes_size - 1,
		};
	metadata->count = 0;
	while (cur->left && pd_cursor_ok(cur))
		read_field(cur, metadata, 0, 0, 0);
}

struct pd_bytes pd_eh_key(const struct pd_eh_metadata *metadata, size_t index,
			  char room[PD_EH_KEY_ROOM])
{
	const struct pd_eh_field *field = &metadata->fields[index];
	if (!field->numbered)
		return field->name;
	size_t length = pd_decimal_length(index + 1);
	char *mark = mempcpy(room, field->name.data, field->name.size);
	*mark = '#';
	pd_format_decimal(mark + 1, index + 1, length);
	return (struct pd_bytes){ (const uint8_t *)room, field->name.size + 1 + length };
}
