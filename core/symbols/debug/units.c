#include "symbols/debug/units.h"

#include <dwarf.h>

/** Adds the unit that owns the ranges after the first so many, if there are any. */
static bool add_unit(struct pd_unit_table *table, size_t ranges_before, uint64_t offset,
		     struct pd_error *err)
{
	return table->ranges.list.count == ranges_before ||
	       pd_push(&table->units, (struct pd_unit){ offset }, err);
}

static void seal(struct pd_unit_table *table, struct pd_error *err)
{
	pd_each(unit, &table->units)
		pd_gate_init(&unit->gate);
	pd_ranges_seal(&table->ranges, err);
}

static bool read_listed_unit(struct pd_unit_table *table, struct pd_dwarf_reader *reader,
			     struct pd_cursor *section)
{
	struct pd_error *err = &reader->job->error;
	uint64_t start = section->offset;
	size_t offset_size, before = table->ranges.list.count;
	struct pd_cursor cur = pd_read_dwarf_unit(section, &offset_size);
	uint16_t version = pd_read_u16(&cur, "version");
	uint64_t offset = pd_read_uint(&cur, offset_size, "debug_info_offset");
	size_t size = pd_read_u8(&cur, "address_size");
	if (pd_read_u8(&cur, "segment_selector_size") || version != 2 || (size != 4 && size != 8))
		return false;
	pd_read_bytes(&cur, (start - cur.offset) % (2 * size), "padding");
	while (cur.left >= 2 * size && pd_cursor_ok(&cur)) {
		uint64_t address = pd_read_uint(&cur, size, "address");
		struct pd_owned_range range = { address,
						address + pd_read_uint(&cur, size, "length"),
						(uint32_t)table->units.count };
		if (!pd_ranges_add(&table->ranges, range, reader))
			return false;
	}
	return add_unit(table, before, offset, err) && pd_cursor_ok(&cur);
}

/** libdw's reader would index every unit. What damage hides here, the other table has. */
void pd_index_listed_units(struct pd_unit_table *table, struct pd_dwarf_reader *reader)
{
	const struct pd_debug_section *section = &reader->own->of[PD_DEBUG_ARANGES];
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_cursor_over((struct pd_bytes){ section->data, section->size }, 0,
					      reader->own->big_endian, &damage);
	while (cur.left && read_listed_unit(table, reader, &cur))
		continue;
	seal(table, &reader->job->error);
}

void pd_index_all_units(struct pd_unit_table *table, struct pd_dwarf_reader *reader)
{
	Dwarf *dwarf = pd_open_all_units(reader);
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;
	int result = 0;
	while (dwarf && pd_keep_going(reader->job) &&
	       (result = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
		if (!die.addr || (type != DW_UT_compile && type != DW_UT_skeleton) ||
		    !pd_check_unit(reader, &die))
			continue;
		size_t before = table->ranges.list.count;
		pd_ranges_add_die(&table->ranges, &die, (uint32_t)table->units.count, reader);
		add_unit(table, before, dwarf_dieoffset(&die) - dwarf_cuoffset(&die),
			 &reader->job->error);
	}
	if (result < 0)
		pd_fail_dwarf(reader, "list of units");
	seal(table, &reader->job->error);
}

struct pd_unit *pd_unit_in_table(const struct pd_unit_table *table, uint64_t address)
{
	uint32_t number = pd_owner_at(&table->ranges, address);
	return number < table->units.count ? &table->units.items[number] : NULL;
}

void pd_unit_table_deinit(struct pd_unit_table *table)
{
	pd_each(unit, &table->units) {
		pd_scopes_deinit(&unit->scopes);
		pd_lines_deinit(&unit->lines);
		free(unit->scopes_read.problem);
		free(unit->lines_read.problem);
	}
	free(table->units.items);
	table->units = (typeof(table->units)){ 0 };
	pd_ranges_deinit(&table->ranges);
}
