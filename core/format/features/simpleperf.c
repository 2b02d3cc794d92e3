/* The features that only Android's simpleperf writes. */
#include "format/features/init_map.h"
#include "format/features/kinds.h"
#include "format/features/protobuf.h"
#include "format/features/simpleperf_files.h"

/** Keeps a message in sight, whole, if it says more than we can show by name. */
static void put_if_unknown(struct pd_feature_reading *r, const ProtobufCMessage *message,
			   struct pd_bytes stored)
{
	const ProtobufCMessageUnknownField *field = pd_find_unknown_field(message);
	if (!field)
		return;
	pd_put_bytes(r->sink, "message", stored);
	pd_fail(r->unknown, PD_UNSUPPORTED, r->cur.offset - stored.size,
		"unknown protobuf field %" PRIu32 "; its message is shown as hex too", field->tag);
}

static void put_file(struct pd_feature_reading *r, const struct pd_file_entry *entry)
{
	static const char *const types[] = {
		"kernel",   "kernel_module",   "elf_file",
		"dex_file", "symbol_map_file", "unknown_file",
	};
	struct pd_sink *sink = r->sink;
	pd_put_hex(sink, "min_vaddr", entry->min_vaddr);
	if (entry->has_offset)
		pd_put_hex(sink,
			   entry->type == PD_FILE_MODULE ? "memory_offset_of_min_vaddr"
							 : "file_offset_of_min_vaddr",
			   entry->offset_of_min_vaddr);
	if (entry->dex_offset_count) {
		pd_key(sink, "dex_file_offsets");
		pd_begin_list(sink);
		for (size_t i = 0; i < entry->dex_offset_count; i++)
			pd_value_hex(sink, entry->dex_offsets[i]);
		pd_end_list(sink);
	}
	pd_put_uint(sink, "symbols", entry->symbol_count);
	pd_put_label(sink, "type", entry->type, PD_LABELS(types));
	pd_put_text(sink, "path", entry->path);
	if (entry->extra.size) {
		pd_put_bytes(sink, "extra", entry->extra);
		pd_fail(r->unknown, PD_UNSUPPORTED, r->cur.offset - entry->extra.size,
			"%zu bytes follow a file's last known field; they are shown as extra=",
			entry->extra.size);
	}
}

static void describe_files(struct pd_feature_reading *r)
{
	struct pd_file_entry entry = { 0 };
	while (pd_next_file_entry(&r->cur, r->feature->number, &entry) &&
	       pd_feature_row(r, "file")) {
		put_file(r, &entry);
		pd_end_row(r->sink);
		for (size_t i = 0; i < entry.symbol_count; i++) {
			pd_begin_row(r->sink, "symbol");
			pd_put_hex(r->sink, "vaddr", entry.symbols[i].vaddr);
			pd_put_uint(r->sink, "len", entry.symbols[i].len);
			pd_put_text(r->sink, "name", entry.symbols[i].name);
			pd_end_row(r->sink);
		}
		if (entry.message)
			put_if_unknown(r, &entry.message->base, entry.stored);
	}
	pd_file_entry_deinit(&entry);
}

static uint64_t file_entry_size(struct pd_cursor head)
{
	return 4 + (uint64_t)pd_read_u32(&head, "size");
}

static void describe_meta_info(struct pd_feature_reading *r)
{
	while (!pd_at_padding(&r->cur)) {
		struct pd_bytes key = pd_read_c_string(&r->cur, "a key");
		struct pd_bytes value = pd_read_c_string(&r->cur, "a value");
		if (!pd_feature_accept(r))
			return;
		pd_key_text(r->sink, key);
		pd_value_text(r->sink, value);
	}
}

/** Reads a feature that is one message a field at a time, so that damage spares those before it. */
static void describe_message(struct pd_feature_reading *r, const ProtobufCMessageDescriptor *type,
			     void (*put)(struct pd_feature_reading *r, const void *message))
{
	while (!pd_at_padding(&r->cur) && pd_cursor_ok(&r->cur)) {
		struct pd_arena arena = { 0 };
		struct pd_cursor field =
			pd_read_section(&r->cur, pd_message_field_size(r->cur), "an entry");
		struct pd_bytes stored = { field.next, field.left };
		const ProtobufCMessage *message = pd_read_message(&field, type, &arena, "an entry");
		if (message)
			put(r, message);
		if (message && pd_feature_accept(r))
			put_if_unknown(r, message, stored);
		pd_arena_deinit(&arena);
	}
}

static void put_unwind_list(struct pd_feature_reading *r, const void *message)
{
	const Pd__UnwindList *list = message;
	for (size_t i = 0; i < list->n_files; i++) {
		pd_begin_row(r->sink, "file");
		pd_put_uint(r->sink, "size", list->files[i]->size);
		pd_put_text(r->sink, "path", pd_message_bytes(list->files[i]->path));
		pd_end_row(r->sink);
	}
}

static void describe_debug_unwind(struct pd_feature_reading *r)
{
	describe_message(r, &pd__unwind_list__descriptor, put_unwind_list);
}

static void put_atoms(struct pd_feature_reading *r, uint64_t addr, const Pd__Atoms *run)
{
	if (run->length > 8 * (uint64_t)run->bits.len) {
		pd_fail(r->cur.err, PD_MALFORMED, r->shown,
			"a branch list states %" PRIu32 " atoms, but has %zu bytes", run->length,
			run->bits.len);
		return;
	}
	pd_begin_row(r->sink, "branches");
	pd_put_hex(r->sink, "addr", addr);
	pd_put_uint(r->sink, "count", run->count);
	pd_put_word(r->sink, "atoms", run->length ? "" : "\"\"");
	for (size_t i = 0; i < run->length; i++)
		pd_out_char(r->sink->out, run->bits.data[i / 8] >> i % 8 & 1 ? 'E' : 'N');
	pd_end_row(r->sink);
}

static void put_traced_binary(struct pd_feature_reading *r, const Pd__TracedBinary *binary)
{
	static const char *const types[] = { "elf_file", "kernel", "kernel_module" };
	pd_begin_row(r->sink, "binary");
	if (binary->kernel)
		pd_put_hex(r->sink, "kernel_start_addr", binary->kernel->start_addr);
	pd_put_label(r->sink, "type", (uint32_t)binary->type, PD_LABELS(types));
	if (binary->build_id.len)
		pd_put_text(r->sink, "build_id", pd_message_bytes(binary->build_id));
	pd_put_text(r->sink, "path", pd_message_bytes(binary->path));
	pd_end_row(r->sink);
	for (size_t i = 0; i < binary->n_addresses; i++) {
		const Pd__TracedAddress *address = binary->addresses[i];
		for (size_t j = 0; j < address->n_runs; j++)
			put_atoms(r, address->addr, address->runs[j]);
	}
}

static void put_branch_list(struct pd_feature_reading *r, const void *message)
{
	const Pd__BranchList *list = message;
	if (list->has_magic)
		pd_put_text(r->sink, "magic", pd_message_bytes(list->magic));
	for (size_t i = 0; i < list->n_binaries; i++)
		put_traced_binary(r, list->binaries[i]);
}

static void describe_etm_branch_list(struct pd_feature_reading *r)
{
	describe_message(r, &pd__branch_list__descriptor, put_branch_list);
}

static bool put_init_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_feature_reading *r = context;
	struct pd_error damage = { 0 };
	char room[PD_TYPE_NAME_SIZE];
	pd_begin_row(r->sink, pd_record_type_name(record->type, room));
	pd_put_hex(r->sink, "offset", record->offset);
	struct pd_bytes extra = pd_describe_record(r->capture, record, r->sink, &damage);
	if (!pd_all_zero(extra) || !pd_record_kind_of(record->type))
		pd_fail(&damage, PD_UNSUPPORTED, record->offset,
			"a record is not fully understood; it is shown as bytes=");
	if (pd_failed(&damage)) {
		pd_put_bytes(r->sink, "bytes", record->bytes);
		pd_fail_with(r->unknown, &damage);
	}
	pd_end_row(r->sink);
	return pd_feature_has_room(r);
}

static void describe_init_map(struct pd_feature_reading *r)
{
	if (r->feature != pd_feature_at_open(r->capture, PD_FEATURE_INIT_MAP))
		return;
	struct pd_error damage = { 0 };
	uint64_t start = r->cur.offset;
	uint64_t size = pd_read_rest(&r->cur).size;
	if (!pd_for_each_init_map_record(r->capture, put_init_record, r, &damage, r->cur.err) ||
	    !pd_failed(&damage))
		return;
	pd_fail_with(r->cur.err, &damage);
	if (damage.offset - start <= size)
		r->shown = damage.offset;
}

const struct pd_feature_kind pd_simpleperf_features[] = {
	{ PD_FEATURE_FILE, "file", describe_files, .item_size = file_entry_size },
	{ PD_FEATURE_META_INFO, "meta_info", describe_meta_info },
	{ PD_FEATURE_DEBUG_UNWIND, "debug_unwind", describe_debug_unwind },
	{ PD_FEATURE_DEBUG_UNWIND_FILE, "debug_unwind_file" },
	{ PD_FEATURE_FILE2, "file2", describe_files, .item_size = file_entry_size },
	{ PD_FEATURE_ETM_BRANCH_LIST, "etm_branch_list", describe_etm_branch_list,
	  .item_size = pd_message_field_size },
	{ PD_FEATURE_INIT_MAP, "init_map", describe_init_map },
	{ 0 },
};
