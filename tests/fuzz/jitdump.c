/* The input is a jitdump file. What the index finds must be what a plain search does. */
#include "fuzz.h"
#include "symbols/jit_code.h"

enum {
	MAX_CHECKED = 64
};

static const struct pd_table_entry *search(const struct pd_jit_code *code, uint64_t address,
					   uint64_t time)
{
	for (size_t i = code->times.count; i-- > 0;) {
		const struct pd_table_entry *entry = &code->table.entries.items[i];
		if (code->times.items[i] <= time && address >= entry->start &&
		    address - entry->start < entry->size)
			return entry;
	}
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_job job = { 0 };
	struct pd_jit_code code = { 0 };
	REQUIRE(pd_read_jitdump(&code, &(struct pd_source){ -1, data, size }, &job));
	REQUIRE(!pd_failed(&code.damage) || pd_is_damage(&code.damage));
	for (size_t i = 0; i < PD_MIN(code.times.count, MAX_CHECKED); i++) {
		const struct pd_table_entry *entry = &code.table.entries.items[i];
		uint64_t time = code.times.items[i];
		uint64_t end = entry->start + entry->size;
		REQUIRE(pd_jit_at_time(&code, entry->start, time) ==
			search(&code, entry->start, time));
		REQUIRE(pd_jit_latest(&code, end) == search(&code, end, UINT64_MAX));
		const struct pd_table_entry *timeless = pd_jit_at_any_time(&code, entry->start);
		REQUIRE(!timeless || strcmp(pd_table_name(&code.table, timeless),
					    pd_table_name(&code.table, entry)) == 0);
		REQUIRE(pd_table_symbol(&code.table, entry, &job.error));
		pd_mangled_hash(pd_table_name(&code.table, entry));
	}
	pd_jit_code_deinit(&code);
	return 0;
}
