#include "format/records/mapping.h"

static struct pd_bytes cut_id(struct pd_cursor *cur, struct pd_bytes room, uint8_t size)
{
	if (size > PD_MAX_BUILD_ID)
		pd_fail(cur->err, PD_MALFORMED, cur->offset, "a build ID cannot have %u bytes",
			size);
	return pd_cursor_ok(cur) ? (struct pd_bytes){ room.data, size } : (struct pd_bytes){ 0 };
}

static void read_mmap2_fields(struct pd_cursor *cur, uint16_t misc, struct pd_mapping *mapping)
{
	mapping->has_inode = !(misc & PD_MISC_MMAP_BUILD_ID);
	if (mapping->has_inode) {
		mapping->major = pd_read_u32(cur, "maj");
		mapping->minor = pd_read_u32(cur, "min");
		mapping->inode = pd_read_u64(cur, "ino");
		mapping->generation = pd_read_u64(cur, "ino_generation");
	} else {
		uint8_t size = pd_read_u8(cur, "build_id_size");
		pd_read_bytes(cur, 3, "build_id_size");
		mapping->build_id =
			cut_id(cur, pd_read_bytes(cur, PD_MAX_BUILD_ID, "build_id"), size);
	}
	mapping->prot = pd_read_u32(cur, "prot");
	mapping->flags = pd_read_u32(cur, "flags");
}

bool pd_read_mapping(const struct pd_record *record, struct pd_mapping *mapping,
		     struct pd_error *damage)
{
	struct pd_cursor cur = pd_record_body(record, damage);
	*mapping = (struct pd_mapping){ .mode = pd_record_mode(record) };
	mapping->pid = pd_read_s32(&cur, "pid");
	mapping->tid = pd_read_s32(&cur, "tid");
	mapping->addr = pd_read_u64(&cur, "addr");
	mapping->len = pd_read_u64(&cur, "len");
	mapping->pgoff = pd_read_u64(&cur, "pgoff");
	if (record->type == PD_RECORD_MMAP2)
		read_mmap2_fields(&cur, record->misc, mapping);
	else
		mapping->prot =
			PD_PROT_READ | (record->misc & PD_MISC_MMAP_DATA ? 0 : PD_PROT_EXEC);
	mapping->name = pd_read_padded(&cur, cur.left, "filename");
	return pd_cursor_ok(&cur);
}

bool pd_next_build_id_entry(struct pd_cursor *table, struct pd_record *entry)
{
	/* A pipe pads the table with zeros. */
	if (table->left < 8 && pd_all_zero((struct pd_bytes){ table->next, table->left }))
		return false;
	struct pd_cursor header = *table;
	/* perf writes type 0 here, and simpleperf 67. */
	*entry = (struct pd_record){ .type = PD_RECORD_HEADER_BUILD_ID,
				     .big_endian = table->big_endian,
				     .offset = table->offset };
	pd_read_u32(&header, "a build-ID entry");
	entry->misc = pd_read_u16(&header, "a build-ID entry");
	entry->bytes.size = pd_read_u16(&header, "a build-ID entry");
	if (!pd_cursor_ok(table) || !pd_record_check_size(entry, table->err))
		return false;
	entry->bytes = pd_read_bytes(table, entry->bytes.size, "a build-ID entry");
	return pd_cursor_ok(table);
}

bool pd_read_build_id(const struct pd_record *record, bool lacks_pid,
		      struct pd_build_id_entry *entry, struct pd_error *damage)
{
	struct pd_cursor cur = pd_record_body(record, damage);
	entry->mode = pd_record_mode(record);
	entry->pid = lacks_pid ? -1 : pd_read_s32(&cur, "pid");
	struct pd_bytes room = pd_read_bytes(&cur, 24, "build_id");
	/* Without the flag, the byte where the length would be may hold garbage. */
	bool sized = room.size && record->misc & PD_MISC_BUILD_ID_SIZE;
	entry->id = cut_id(&cur, room, sized ? room.data[PD_MAX_BUILD_ID] : PD_MAX_BUILD_ID);
	entry->name = pd_read_padded(&cur, cur.left, "filename");
	return pd_cursor_ok(&cur);
}

/* Read with a pid, such a table's kernel entry loses the first four bytes of its name. */
bool pd_build_id_table_lacks_pids(struct pd_cursor table)
{
	struct pd_error damage = { 0 };
	struct pd_record record;
	struct pd_build_id_entry entry;
	table.err = &damage;
	while (pd_next_build_id_entry(&table, &record) &&
	       pd_read_build_id(&record, false, &entry, &damage)) {
		if (pd_bytes_equal(entry.name, pd_bytes_of("nel.kallsyms]")))
			return true;
	}
	return false;
}
