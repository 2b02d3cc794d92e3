#include "model/inventory.h"

#include "format/analysis.h"
#include "format/features/init_map.h"
#include "model/task_records.h"

struct inventory_builder {
	struct pd_inventory *inventory;
	pd_buffer key;
};

static bool make_key(pd_buffer *key, struct pd_bytes id, struct pd_bytes name, struct pd_error *err)
{
	uint8_t id_size = (uint8_t)id.size;
	key->count = 0;
	return pd_append(key, &id_size, 1, err) && pd_append(key, id.data, id.size, err) &&
	       pd_append(key, name.data, name.size, err);
}

size_t pd_inventory_find_id(const struct pd_inventory *inventory, struct pd_bytes id,
			    struct pd_bytes name, pd_buffer *key, struct pd_error *err)
{
	if (!make_key(key, id, name, err))
		return PD_NO_NAME;
	return pd_names_find(&inventory->id_keys, (struct pd_bytes){ key->items, key->count });
}

static bool add_id(struct inventory_builder *builder, struct pd_listed_id listed,
		   struct pd_error *err)
{
	struct pd_inventory *inventory = builder->inventory;
	pd_buffer *key = &builder->key;
	if (!listed.id.size || !listed.name.size)
		return true;
	if (!make_key(key, listed.id, listed.name, err))
		return false;
	size_t number =
		pd_names_add(&inventory->id_keys, (struct pd_bytes){ key->items, key->count }, err);
	if (number == PD_NO_NAME)
		return false;
	if (number < inventory->ids.count) {
		inventory->ids.items[number].in_table |= listed.in_table;
		inventory->ids.items[number].in_mapping |= listed.in_mapping;
		return true;
	}
	listed.id.data = inventory->id_keys.list.items[number].data + 1;
	listed.name.data = listed.id.data + listed.id.size;
	return pd_push(&inventory->ids, listed, err);
}

static bool add_entry(struct inventory_builder *builder, const struct pd_record *record,
		      bool lacks_pid, struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_build_id_entry entry;
	if (!pd_read_build_id(record, lacks_pid, &entry, &damage))
		return true;
	struct pd_listed_id listed = { entry.id, entry.name, entry.mode, entry.pid,
				       .in_table = true };
	return add_id(builder, listed, err);
}

static bool add_mapping(struct inventory_builder *builder, const struct pd_record *record,
			struct pd_error *err)
{
	struct pd_inventory *inventory = builder->inventory;
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_mapping mapping;
	if (!pd_read_mapping(record, &mapping, &damage) || mapping.name.size == 0)
		return true;
	size_t number = pd_names_add(&inventory->mapped, mapping.name, err);
	if (number == PD_NO_NAME)
		return false;
	if (number == inventory->modes.count && (!pd_push(&inventory->modes, mapping.mode, err) ||
						 !pd_push(&inventory->needs_entry, false, err)))
		return false;
	inventory->needs_entry.items[number] |= record->type == PD_RECORD_MMAP || mapping.has_inode;
	struct pd_listed_id listed = { mapping.build_id, mapping.name, mapping.mode, -1,
				       .in_mapping = true };
	return add_id(builder, listed, err);
}

static bool add_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	if (record->type == PD_RECORD_HEADER_BUILD_ID)
		return add_entry(context, record, false, err);
	if (record->type == PD_RECORD_MMAP || record->type == PD_RECORD_MMAP2)
		return add_mapping(context, record, err);
	return true;
}

static bool add_table(struct inventory_builder *builder, struct pd_capture *capture,
		      struct pd_job *job)
{
	const struct pd_feature *feature;
	if (!pd_feature_find(capture, PD_FEATURE_BUILD_ID, &feature, job))
		return false;
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor table = pd_feature_load(capture, feature, &buffer, &local);
	bool lacks_pids = pd_build_id_table_lacks_pids(table);
	struct pd_record entry;
	while (pd_next_build_id_entry(&table, &entry) &&
	       add_entry(builder, &entry, lacks_pids, &local))
		continue;
	free(buffer.items);
	return pd_pass_on_failure(&job->error, &local);
}

static void destroy(void *result)
{
	struct pd_inventory *inventory = result;
	pd_names_deinit(&inventory->mapped);
	pd_names_deinit(&inventory->id_keys);
	free(inventory->modes.items);
	free(inventory->needs_entry.items);
	free(inventory->ids.items);
	free(inventory);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct inventory_builder builder = { pd_allocate(1, sizeof(*builder.inventory),
							 &job->error) };
	if (!builder.inventory)
		return NULL;
	struct pd_error damage = { 0 };
	uint64_t types = PD_MAPPING_TYPES | pd_type_bit(PD_RECORD_HEADER_BUILD_ID);
	bool ok =
		add_table(&builder, capture, job) &&
		pd_for_each_init_map_record(capture, add_record, &builder, &damage, &job->error) &&
		pd_for_each_task_record(capture, types, add_record, &builder, job);
	free(builder.key.items);
	if (ok)
		return builder.inventory;
	destroy(builder.inventory);
	return NULL;
}

const struct pd_inventory *pd_inventory_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
