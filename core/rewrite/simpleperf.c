/*
 * Protobuf messages are edited on the wire. Unpacking and packing one would reorder its fields and
 * drop those that hold defaults, and a rewrite keeps every byte that it was not asked to change.
 */
#include "rewrite/simpleperf.h"

#include "format/features/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
	PATH_FIELD = 1,
	BUILD_ID_FIELD = 2
};

struct schema {
	bool has_path;
	bool has_build_id;
	const struct schema *messages[4]; /* By field number, those that lead to a path. */
};

static const struct schema named = { .has_path = true };
static const struct schema binary = { .has_path = true, .has_build_id = true };
static const struct schema debug_unwind = { .messages[1] = &named };
static const struct schema lbr_data = { .messages[2] = &binary };
static const struct schema branch_list = { .messages = { [2] = &binary, [3] = &lbr_data } };

struct field {
	uint64_t number;       /* 0 unless it holds bytes. */
	struct pd_bytes whole; /* With its tag. */
	struct pd_bytes value;
};

/** False at the end, and at damage; then the cursor stays at the start of the field. */
static bool next_field(struct pd_cursor *message, struct field *field)
{
	struct pd_cursor cur = *message;
	if (cur.left == 0)
		return false;
	uint64_t tag = pd_read_varint(&cur);
	unsigned wire = tag & 7;
	*field = (struct field){ .number = wire == WIRE_BYTES ? tag >> 3 : 0 };
	if (wire == WIRE_VARINT)
		pd_read_varint(&cur);
	else if (wire == WIRE_BYTES)
		field->value = pd_read_bytes(&cur, pd_read_varint(&cur), "a field");
	else if (wire == WIRE_FIXED64 || wire == WIRE_FIXED32)
		pd_read_bytes(&cur, wire == WIRE_FIXED64 ? 8 : 4, "a field");
	else
		pd_fail(cur.err, PD_MALFORMED, cur.offset, "unknown wire type %u", wire);
	if (!pd_cursor_ok(&cur))
		return false;
	field->whole = (struct pd_bytes){ message->next, message->left - cur.left };
	*message = cur;
	return true;
}

static bool append_varint(pd_buffer *out, uint64_t value, struct pd_error *err)
{
	for (; value >= 0x80; value >>= 7) {
		if (!pd_push(out, (uint8_t)(value | 0x80), err))
			return false;
	}
	return pd_push(out, (uint8_t)value, err);
}

static bool append_field(pd_buffer *out, uint64_t number, struct pd_bytes value,
			 struct pd_error *err)
{
	return append_varint(out, number << 3 | WIRE_BYTES, err) &&
	       append_varint(out, value.size, err) && pd_append(out, value.data, value.size, err);
}

/** As for any field that is not repeated, the last one counts. */
static struct pd_bytes find_field(struct pd_bytes message, uint64_t number)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_cursor_over(message, 0, false, &damage);
	struct pd_bytes value = { 0 };
	for (struct field field; next_field(&cur, &field);) {
		if (field.number == number)
			value = field.value;
	}
	return value;
}

/** simpleperf writes an ID as 40 hex digits, padded with zeros. */
static struct pd_bytes id_text(struct pd_bytes id, uint8_t text[2 * PD_MAX_BUILD_ID])
{
	static const char digits[] = "0123456789abcdef";
	for (size_t i = 0; i < PD_MAX_BUILD_ID; i++) {
		uint8_t byte = i < id.size ? id.data[i] : 0;
		text[2 * i] = (uint8_t)digits[byte >> 4];
		text[2 * i + 1] = (uint8_t)digits[byte & 15];
	}
	return (struct pd_bytes){ text, 2 * PD_MAX_BUILD_ID };
}

/** What the ID that is stored as this text becomes; NULL if it stays. */
static const struct pd_id *edited_id(const struct pd_edits *edits, const struct pd_file_edit *file,
				     struct pd_bytes stored)
{
	if (file->id.size)
		return &file->id;
	for (size_t i = file->first_id; i != PD_NO_NAME; i = edits->ids[i].next) {
		uint8_t text[2 * PD_MAX_BUILD_ID];
		if (edits->ids[i].changed &&
		    pd_bytes_equal(id_text(edits->inventory->ids.items[i].id, text), stored))
			return &edits->ids[i].id;
	}
	return NULL;
}

static bool append_path(const struct pd_file_edit *file, const struct field *field,
			const struct pd_id *id, pd_buffer *out, struct pd_error *err)
{
	if (!pd_is_renamed(file))
		pd_append(out, field->whole.data, field->whole.size, err);
	else if (pd_is_utf8(file->new_name))
		append_field(out, PATH_FIELD, file->new_name, err);
	else
		pd_refuse_name(err, file->new_name,
			       "simpleperf stores this name in a protobuf, where it must be UTF-8");
	uint8_t text[2 * PD_MAX_BUILD_ID];
	if (id && id->size)
		append_field(out, BUILD_ID_FIELD, id_text(pd_id_bytes(id), text), err);
	return !pd_failed(err);
}

static bool append_message(const struct pd_edits *edits, const struct schema *schema,
			   struct pd_bytes message, pd_buffer *out, struct pd_error *err);

static bool append_inner(const struct pd_edits *edits, const struct schema *schema,
			 const struct field *field, pd_buffer *out, struct pd_error *err)
{
	pd_buffer inner = { 0 };
	bool ok = append_message(edits, schema, field->value, &inner, err);
	if (ok && pd_bytes_equal(pd_buffer_bytes(&inner), field->value))
		ok = pd_append(out, field->whole.data, field->whole.size, err);
	else if (ok)
		ok = append_field(out, field->number, pd_buffer_bytes(&inner), err);
	free(inner.items);
	return ok;
}

/** Appends the edited message. Whatever follows damage is kept as it is. */
static bool append_message(const struct pd_edits *edits, const struct schema *schema,
			   struct pd_bytes message, pd_buffer *out, struct pd_error *err)
{
	struct pd_bytes path =
		schema->has_path ? find_field(message, PATH_FIELD) : (struct pd_bytes){ 0 };
	const struct pd_file_edit *file = path.size ? pd_edit_of(edits, path) : NULL;
	const struct pd_id *id =
		file && schema->has_build_id
			? edited_id(edits, file, find_field(message, BUILD_ID_FIELD))
			: NULL;
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_cursor_over(message, 0, false, &damage);
	for (struct field field; !pd_failed(err) && next_field(&cur, &field);) {
		if (file && field.value.data == path.data)
			append_path(file, &field, id, out, err);
		else if (field.number < PD_COUNT(schema->messages) &&
			 schema->messages[field.number])
			append_inner(edits, schema->messages[field.number], &field, out, err);
		else if (!id || field.number != BUILD_ID_FIELD)
			pd_append(out, field.whole.data, field.whole.size, err);
	}
	return !pd_failed(err) && pd_append(out, cur.next, cur.left, err);
}

static bool load(struct pd_splicer *splicer, struct pd_extent extent, pd_buffer *buffer)
{
	if (extent.size > PD_MAX_FEATURE_SIZE)
		return pd_fail(splicer->err, PD_UNSUPPORTED, extent.offset,
			       "cannot rewrite a feature that is larger than the limit of %d MB",
			       PD_MAX_FEATURE_SIZE >> 20);
	return pd_keep_going(splicer->output->job) &&
	       pd_source_load(splicer->source, extent, buffer, splicer->err);
}

/** A FILE entry starts with its path. */
static bool append_file_entry(const struct pd_edits *edits, struct pd_bytes entry, pd_buffer *out,
			      struct pd_error *err)
{
	struct pd_bytes path = pd_until_nul(entry);
	const struct pd_file_edit *file = pd_edit_of(edits, path);
	struct pd_bytes name = pd_is_renamed(file) ? file->new_name : path;
	return pd_append(out, name.data, name.size, err) &&
	       pd_append(out, entry.data + path.size, entry.size - path.size, err);
}

/** Each entry follows its 32-bit length. It is a message if there is a schema. */
static bool edit_entries(struct pd_splicer *splicer, struct pd_extent extent,
			 const struct schema *schema)
{
	struct pd_error *err = splicer->err;
	pd_buffer *edited = &splicer->scratch;
	pd_buffer buffer = { 0 };
	uint8_t length[4];
	while (splicer->edits->renames && extent.size >= sizeof(length) && !pd_failed(err) &&
	       pd_source_read(splicer->source, extent.offset, length, sizeof(length), err)) {
		struct pd_extent entry = { extent.offset + sizeof(length),
					   pd_load(length, 4, splicer->big_endian) };
		if (entry.size == 0 || entry.size > extent.size - sizeof(length) ||
		    !load(splicer, entry, &buffer))
			break;
		edited->count = 0;
		struct pd_bytes old = pd_buffer_bytes(&buffer);
		bool ok = schema ? append_message(splicer->edits, schema, old, edited, err)
				 : append_file_entry(splicer->edits, old, edited, err);
		pd_store(length, 4, splicer->big_endian, edited->count);
		struct pd_extent whole = { extent.offset, sizeof(length) + entry.size };
		if (ok && pd_splice(splicer, whole, (struct pd_bytes){ length, sizeof(length) }))
			pd_output_write(splicer->output, pd_buffer_bytes(edited));
		extent = (struct pd_extent){ extent.offset + whole.size, extent.size - whole.size };
	}
	free(buffer.items);
	return !pd_failed(err);
}

static bool edit_message(struct pd_splicer *splicer, struct pd_extent extent,
			 const struct schema *schema)
{
	pd_buffer buffer = { 0 };
	splicer->scratch.count = 0;
	bool ok = load(splicer, extent, &buffer) &&
		  append_message(splicer->edits, schema, pd_buffer_bytes(&buffer),
				 &splicer->scratch, splicer->err) &&
		  pd_splice(splicer, extent, pd_buffer_bytes(&splicer->scratch));
	free(buffer.items);
	return ok;
}

bool pd_edit_file_feature(struct pd_splicer *splicer, struct pd_extent extent)
{
	return edit_entries(splicer, extent, NULL);
}

bool pd_edit_file2_feature(struct pd_splicer *splicer, struct pd_extent extent)
{
	return edit_entries(splicer, extent, &named);
}

bool pd_edit_debug_unwind(struct pd_splicer *splicer, struct pd_extent extent)
{
	return edit_message(splicer, extent, &debug_unwind);
}

bool pd_edit_branch_list(struct pd_splicer *splicer, struct pd_extent extent)
{
	return edit_message(splicer, extent, &branch_list);
}
