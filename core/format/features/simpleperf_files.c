#include "format/features/simpleperf_files.h"

#include "format/features/kinds.h"
#include "format/features/protobuf.h"

enum {
	SMALLEST_SYMBOL = 13
};

const struct pd_feature *pd_file_feature(const struct pd_capture *capture)
{
	return pd_feature_at_open(capture, PD_FEATURE_FILE)
		       ?: pd_feature_at_open(capture, PD_FEATURE_FILE2);
}

static bool allocate_symbols(struct pd_file_entry *entry, size_t count, struct pd_error *err)
{
	if (count)
		entry->symbols =
			pd_arena_allocate(&entry->arena, count * sizeof(*entry->symbols), err);
	entry->symbol_count = entry->symbols ? count : 0;
	return !pd_failed(err);
}

static void read_dex_offsets(struct pd_cursor *cur, struct pd_file_entry *entry)
{
	struct pd_words words =
		pd_read_words(cur, pd_read_u32(cur, "dex_file_offset_count"), "dex_file_offsets");
	if (words.count)
		entry->dex_offsets = pd_arena_allocate(&entry->arena, 8 * words.count, cur->err);
	entry->dex_offset_count = entry->dex_offsets ? words.count : 0;
	for (size_t i = 0; i < entry->dex_offset_count; i++)
		entry->dex_offsets[i] = pd_word(words, i);
}

static void read_packed_entry(struct pd_cursor *cur, struct pd_file_entry *entry)
{
	entry->path = pd_read_c_string(cur, "path");
	entry->type = pd_read_u32(cur, "type");
	entry->min_vaddr = pd_read_u64(cur, "min_vaddr");
	uint32_t count = pd_read_u32(cur, "symbol_count");
	allocate_symbols(entry, pd_check_count(cur, count, SMALLEST_SYMBOL, "symbols"), cur->err);
	for (size_t i = 0; i < entry->symbol_count; i++) {
		entry->symbols[i].vaddr = pd_read_u64(cur, "a symbol's vaddr");
		entry->symbols[i].len = pd_read_u32(cur, "a symbol's len");
		entry->symbols[i].name = pd_read_c_string(cur, "a symbol's name");
	}
	if (entry->type == PD_FILE_DEX)
		read_dex_offsets(cur, entry);
	/* Older writers end before this field. */
	entry->has_offset =
		cur->left && (entry->type == PD_FILE_ELF || entry->type == PD_FILE_MODULE);
	if (entry->has_offset)
		entry->offset_of_min_vaddr = pd_read_u64(cur, "offset_of_min_vaddr");
	entry->extra = pd_read_rest(cur);
}

static void read_message_entry(struct pd_cursor *cur, struct pd_file_entry *entry)
{
	Pd__File *file = pd_read_message(cur, &pd__file__descriptor, &entry->arena, "a file entry");
	if (!file || !allocate_symbols(entry, file->n_symbols, cur->err))
		return;
	entry->message = file;
	entry->path = pd_message_bytes(file->path);
	entry->type = file->type;
	entry->min_vaddr = file->min_vaddr;
	for (size_t i = 0; i < entry->symbol_count; i++) {
		const Pd__Symbol *symbol = file->symbols[i];
		entry->symbols[i] = (struct pd_file_symbol){ symbol->vaddr, symbol->len,
							     pd_message_bytes(symbol->name) };
	}
	if (file->dex) {
		entry->dex_offsets = file->dex->offsets;
		entry->dex_offset_count = file->dex->n_offsets;
	}
	const Pd__Placement *placement = file->elf ?: file->module;
	entry->has_offset = placement != NULL;
	entry->offset_of_min_vaddr = placement ? placement->offset : 0;
}

bool pd_next_file_entry(struct pd_cursor *cur, unsigned number, struct pd_file_entry *entry)
{
	pd_file_entry_deinit(entry);
	if (pd_at_padding(cur))
		return false;
	uint32_t size = pd_read_u32(cur, "a file entry's size");
	struct pd_cursor body = pd_read_section(cur, size, "a file entry");
	entry->stored = (struct pd_bytes){ body.next, body.left };
	if (number == PD_FEATURE_FILE)
		read_packed_entry(&body, entry);
	else
		read_message_entry(&body, entry);
	return pd_cursor_ok(cur);
}

void pd_file_entry_deinit(struct pd_file_entry *entry)
{
	pd_arena_deinit(&entry->arena);
	*entry = (struct pd_file_entry){ 0 };
}
