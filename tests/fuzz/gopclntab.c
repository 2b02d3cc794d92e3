/* The input is a Go program's table of functions, in either byte order. Each is then named. */
#include "symbols/gopclntab.h"

#include "fuzz.h"

static void read_table(struct pd_bytes bytes, bool big_endian)
{
	struct pd_error damage = { 0 };
	struct pd_error err = { 0 };
	struct pd_table table = { 0 };
	pd_parse_gopclntab(pd_cursor_over(bytes, 0, big_endian, &damage), 0x400000, &table);
	REQUIRE(!pd_failed(&damage) || pd_is_damage(&damage));
	REQUIRE(table.strings.count <= 5 * bytes.size);
	REQUIRE(pd_table_settle(&table, &err) && pd_table_seal(&table, &err));
	pd_each(entry, &table.entries) {
		REQUIRE(pd_table_find(&table, entry->start) == entry);
		REQUIRE(pd_table_symbol(&table, entry, &err)->name.size);
	}
	pd_table_deinit(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_table((struct pd_bytes){ data, size }, false);
	read_table((struct pd_bytes){ data, size }, true);
	return 0;
}
