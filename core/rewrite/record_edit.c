#include "rewrite/record_edit.h"

#include "rewrite/edits/kernel_names.h"
#include "rewrite/output.h"

enum {
	DSO_NAME_AT = 32,
	FEATURE_AT = 16,
	ID_ROOM = 24,
	/* simpleperf discards a whole table unless each name is padded to exactly this. */
	TABLE_NAME_MULTIPLE = 64
};

enum entry_form {
	AS_RECORD,
	IN_TABLE,
	IN_TABLE_WITHOUT_PIDS
};

bool pd_is_simpleperf(const struct pd_capture *capture)
{
	for (unsigned number = PD_FEATURE_FILE; number <= PD_FEATURE_INIT_MAP; number++) {
		if (capture->features[number].present)
			return true;
	}
	return false;
}

uint64_t pd_editable_types(const struct pd_edits *edits)
{
	uint64_t types = pd_type_bit(PD_RECORD_MMAP2) | pd_type_bit(PD_RECORD_HEADER_BUILD_ID) |
			 pd_type_bit(PD_RECORD_HEADER_FEATURE);
	if (edits->renames)
		types |= pd_type_bit(PD_RECORD_MMAP) | pd_type_bit(PD_RECORD_DSO);
	return pd_edits_change_anything(edits) ? types : 0;
}

bool pd_append_record_header(pd_buffer *out, uint32_t type, uint16_t misc, size_t size,
			     bool big_endian, struct pd_error *err)
{
	return pd_append_uint(out, 4, big_endian, type, err) &&
	       pd_append_uint(out, 2, big_endian, misc, err) &&
	       pd_append_uint(out, 2, big_endian, size, err);
}

bool pd_append_split(struct pd_bytes record, size_t piece_size, bool big_endian, pd_buffer *out,
		     struct pd_error *err)
{
	for (size_t at = 0; at < record.size; at += piece_size) {
		size_t size = PD_MIN(piece_size, record.size - at);
		if (!pd_append_record_header(out, PD_RECORD_SPLIT, 0, PD_RECORD_HEADER_SIZE + size,
					     big_endian, err) ||
		    !pd_append(out, record.data + at, size, err))
			return false;
	}
	return pd_append_record_header(out, PD_RECORD_SPLIT_END, 0, PD_RECORD_HEADER_SIZE,
				       big_endian, err);
}

/** States the size of the record that runs from `start` to the end of the buffer. */
static bool store_size(pd_buffer *out, size_t start, bool big_endian, struct pd_error *err)
{
	size_t size = out->count - start;
	if (size > PD_MAX_STORED_RECORD)
		return pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "cannot rewrite: a record would have %zu bytes, more than its "
			       "header can state",
			       size);
	pd_store(out->items + start + 6, 2, big_endian, size);
	return true;
}

/** Pads the name itself in a table, and otherwise the record that began at `start`. */
static bool append_name(pd_buffer *out, size_t start, struct pd_bytes name, enum entry_form form,
			struct pd_error *err)
{
	size_t before = form == AS_RECORD ? out->count - start : 0;
	size_t padded =
		pd_round_up(before + name.size + 1, form == AS_RECORD ? 8 : TABLE_NAME_MULTIPLE);
	return pd_append(out, name.data, name.size, err) &&
	       pd_append_zeros(out, padded - before - name.size, err);
}

/** Appends the record, with new_name in the place of its name unless that is empty. */
static bool append_renamed(pd_buffer *out, const struct pd_record *record, struct pd_bytes name,
			   struct pd_bytes new_name, enum entry_form form, struct pd_error *err)
{
	struct pd_bytes bytes = record->bytes;
	if (new_name.size == 0)
		return pd_append(out, bytes.data, bytes.size, err);
	if (bytes.size > PD_MAX_STORED_RECORD)
		return pd_fail(err, PD_UNSUPPORTED, record->offset,
			       "cannot rewrite: a record that names a file has %zu bytes",
			       bytes.size);
	size_t start = out->count;
	size_t name_at = (size_t)(name.data - bytes.data);
	/* Readers find a trailer from the record's end, so every whole word after the name stays.
	 */
	size_t name_end = PD_MIN(name_at + name.size + 1, bytes.size);
	size_t trailer = form == AS_RECORD ? (bytes.size - name_end) / 8 * 8 : 0;
	return pd_append(out, bytes.data, name_at, err) &&
	       append_name(out, start, new_name, form, err) &&
	       pd_append(out, bytes.data + bytes.size - trailer, trailer, err) &&
	       store_size(out, start, record->big_endian, err);
}

static bool edit_mapping(struct pd_edits *edits, const struct pd_record *record, pd_buffer *edited,
			 struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_mapping mapping;
	if (!pd_read_mapping(record, &mapping, &damage) || mapping.name.size == 0)
		return false;
	const struct pd_file_edit *file = pd_edit_of(edits, mapping.name);
	bool holds_id = record->type == PD_RECORD_MMAP2 && !mapping.has_inode;
	const struct pd_id *id = holds_id ? pd_edited_id(edits, file, mapping.build_id, err) : NULL;
	struct pd_bytes new_name = pd_is_renamed(file) ? file->new_name : (struct pd_bytes){ 0 };
	if ((!id && !new_name.size) ||
	    !append_renamed(edited, record, mapping.name, new_name, AS_RECORD, err))
		return false;
	if (id) {
		edited->items[PD_MMAP2_ID_AT] = id->size;
		memcpy(edited->items + PD_MMAP2_ID_AT + 4, id->bytes, PD_MAX_BUILD_ID);
	}
	return true;
}

static bool edit_dso(struct pd_edits *edits, const struct pd_record *record, pd_buffer *edited,
		     struct pd_error *err)
{
	if (record->bytes.size <= DSO_NAME_AT)
		return false;
	struct pd_bytes name = pd_until_nul((struct pd_bytes){ record->bytes.data + DSO_NAME_AT,
							       record->bytes.size - DSO_NAME_AT });
	const struct pd_file_edit *file = pd_edit_of(edits, name);
	return pd_is_renamed(file) &&
	       append_renamed(edited, record, name, file->new_name, AS_RECORD, err);
}

/** An entry that states no length keeps that form for as long as it can. */
static void store_entry_id(uint8_t *entry, size_t id_at, struct pd_bytes id, bool big_endian)
{
	uint64_t misc = pd_load(entry + 4, 2, big_endian);
	memset(entry + id_at, 0, ID_ROOM);
	if (id.size)
		memcpy(entry + id_at, id.data, id.size);
	if (id.size == PD_MAX_BUILD_ID && !(misc & PD_MISC_BUILD_ID_SIZE))
		return;
	entry[id_at + PD_MAX_BUILD_ID] = (uint8_t)id.size;
	pd_store(entry + 4, 2, big_endian, misc | PD_MISC_BUILD_ID_SIZE);
}

/** Whether the entry changes; if so, what takes its place has been appended. */
static bool edit_entry(struct pd_edits *edits, const struct pd_record *record, enum entry_form form,
		       pd_buffer *out, struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_build_id_entry entry;
	if (!pd_read_build_id(record, form == IN_TABLE_WITHOUT_PIDS, &entry, &damage) ||
	    entry.name.size == 0)
		return false;
	const struct pd_file_edit *file = pd_edit_of(edits, entry.name);
	const struct pd_id *id = pd_edited_id(edits, file, entry.id, err);
	if (id && id->size == 0)
		return true;
	size_t start = out->count;
	if (!file || (!id && !file->new_name.size) ||
	    !append_renamed(out, record, entry.name, file->new_name, form, err))
		return false;
	if (id)
		store_entry_id(out->items + start, (size_t)(entry.id.data - record->bytes.data),
			       pd_id_bytes(id), record->big_endian);
	return true;
}

static bool append_entry(const struct pd_capture *capture, const struct pd_build_id_entry *entry,
			 enum entry_form form, pd_buffer *out, struct pd_error *err)
{
	bool big_endian = capture->header.big_endian;
	bool simpleperf = pd_is_simpleperf(capture);
	uint32_t type = form == AS_RECORD || simpleperf ? PD_RECORD_HEADER_BUILD_ID : 0;
	uint16_t misc = (uint16_t)(entry->mode | (simpleperf ? 0 : PD_MISC_BUILD_ID_SIZE));
	size_t start = out->count;
	if (!pd_append_record_header(out, type, misc, 0, big_endian, err) ||
	    (form != IN_TABLE_WITHOUT_PIDS &&
	     !pd_append_uint(out, 4, big_endian, (uint32_t)entry->pid, err)))
		return false;
	size_t id_at = out->count - start;
	if (!pd_append_zeros(out, ID_ROOM, err) || !append_name(out, start, entry->name, form, err))
		return false;
	store_entry_id(out->items + start, id_at, entry->id, big_endian);
	return store_size(out, start, big_endian, err);
}

static bool append_new_entries(const struct pd_edits *edits, enum entry_form form, pd_buffer *out,
			       struct pd_error *err)
{
	pd_each(file, &edits->files) {
		struct pd_build_id_entry entry = { file->mode, -1, pd_id_bytes(&file->id),
						   file->new_name.size ? file->new_name
								       : file->name };
		if (file->add_entry && !append_entry(edits->capture, &entry, form, out, err))
			return false;
	}
	return true;
}

bool pd_append_new_records(const struct pd_edits *edits, pd_buffer *out, struct pd_error *err)
{
	return append_new_entries(edits, AS_RECORD, out, err);
}

bool pd_edit_table(struct pd_edits *edits, struct pd_bytes table, bool with_new, pd_buffer *out,
		   struct pd_error *err)
{
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_cursor_over(table, 0, edits->capture->header.big_endian, &damage);
	bool lacks_pids = pd_build_id_table_lacks_pids(cur);
	enum entry_form form = lacks_pids ? IN_TABLE_WITHOUT_PIDS : IN_TABLE;
	size_t start = out->count;
	struct pd_record entry;
	while (!pd_failed(err) && pd_next_build_id_entry(&cur, &entry)) {
		if (!edit_entry(edits, &entry, form, out, err))
			pd_append(out, entry.bytes.data, entry.bytes.size, err);
	}
	if (pd_failed(err) || (with_new && !append_new_entries(edits, form, out, err)) ||
	    !pd_append(out, cur.next, cur.left, err))
		return false;
	if (out->count == start)
		return true;
	cur.next = out->items + start;
	cur.left = out->count - start;
	return pd_build_id_table_lacks_pids(cur) == lacks_pids ||
	       pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
		       "cannot rewrite: readers tell the oldest form of build-ID table by its "
		       "entry " PD_KERNEL_NAME
		       ", and would misread this one; edit a copy of export/perf.data");
}

/** perf sends no such record for a feature that holds names, but the format allows it. */
static bool edit_feature(struct pd_edits *edits, const struct pd_record *record, pd_buffer *edited,
			 struct pd_error *err)
{
	struct pd_bytes bytes = record->bytes;
	if (record->legacy_feature || bytes.size <= FEATURE_AT ||
	    edits->capture->header.form != PD_FORM_PIPE)
		return false;
	uint64_t number = pd_load(bytes.data + PD_RECORD_HEADER_SIZE, 8, record->big_endian);
	if (number >= PD_FEATURE_FILE && number <= PD_FEATURE_INIT_MAP &&
	    number != PD_FEATURE_META_INFO)
		return pd_fail(err, PD_UNSUPPORTED, record->offset,
			       "cannot rewrite simpleperf's feature %" PRIu64
			       " inside a pipe; edit a copy of export/perf.data",
			       number);
	struct pd_bytes table = { bytes.data + FEATURE_AT, bytes.size - FEATURE_AT };
	return number == PD_FEATURE_BUILD_ID && pd_append(edited, bytes.data, FEATURE_AT, err) &&
	       pd_edit_table(edits, table, false, edited, err) &&
	       store_size(edited, 0, record->big_endian, err);
}

bool pd_edit_record(struct pd_edits *edits, const struct pd_record *record, pd_buffer *edited,
		    struct pd_error *err)
{
	edited->count = 0;
	switch (record->type) {
	case PD_RECORD_MMAP:
	case PD_RECORD_MMAP2:
		return edit_mapping(edits, record, edited, err);
	case PD_RECORD_HEADER_BUILD_ID:
		return edit_entry(edits, record, AS_RECORD, edited, err);
	case PD_RECORD_DSO:
		return edit_dso(edits, record, edited, err);
	case PD_RECORD_HEADER_FEATURE:
		return edit_feature(edits, record, edited, err);
	default:
		return false;
	}
}
