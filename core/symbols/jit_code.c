#include "symbols/jit_code.h"

#include "base/cleanup.h"
#include "base/search.h"

enum {
	MAX_COMPARED = 16 /* Entries for one address. More of them count as different. */
};

bool pd_jit_code_seal(struct pd_jit_code *code, struct pd_error *err)
{
	struct pd_table *table = &code->table;
	size_t count = table->entries.count;
	PD_AUTO_FREE struct pd_range *ranges = pd_allocate(count + 1, sizeof(*ranges), err);
	if (!ranges)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct pd_table_entry *entry = &table->entries.items[i];
		uint64_t span = PD_MIN(PD_MAX(entry->size, 1) - 1, UINT64_MAX - entry->start);
		ranges[i] = (struct pd_range){ entry->start, entry->start + span };
	}
	table->kind = PD_TABLE_JIT;
	return pd_index_ranges(&code->index, ranges, count, &table->arena, err) &&
	       pd_table_seal_unsorted(table, err);
}

static const struct pd_table_entry *latest_of(const struct pd_jit_code *code, uint64_t address,
					      size_t count)
{
	size_t number = pd_find_range(&code->index, address, count).newest;
	return number == PD_NO_RANGE ? NULL : &code->table.entries.items[number];
}

const struct pd_table_entry *pd_jit_latest(const struct pd_jit_code *code, uint64_t address)
{
	return latest_of(code, address, code->table.entries.count);
}

const struct pd_table_entry *pd_jit_at_time(const struct pd_jit_code *code, uint64_t address,
					    uint64_t time)
{
	return latest_of(code, address,
			 pd_partition_point(i, code->times.count, code->times.items[i] <= time));
}

const struct pd_table_entry *pd_jit_at_any_time(const struct pd_jit_code *code, uint64_t address)
{
	const struct pd_table *table = &code->table;
	const struct pd_table_entry *latest = pd_jit_latest(code, address);
	const struct pd_table_entry *earlier = latest;
	for (int i = 0; latest && i < MAX_COMPARED; i++) {
		earlier = latest_of(code, address, (size_t)(earlier - table->entries.items));
		if (!earlier)
			return latest;
		if (strcmp(pd_table_name(table, earlier), pd_table_name(table, latest)) != 0)
			break;
	}
	return NULL;
}

void pd_jit_code_deinit(struct pd_jit_code *code)
{
	pd_table_deinit(&code->table);
	free(code->times.items);
	*code = (struct pd_jit_code){ 0 };
}
