#include "symbols/recorded.h"

#include <stdio.h>

#include "symbols/search.h"

struct pd_module_name pd_module_name_of(const char *path)
{
	struct pd_module_name name = { 0 };
	const char *base = pd_base_name(path);
	struct pd_bytes bytes = pd_bytes_of(base);
	const char *suffix = pd_ends_with(bytes, ".ko") ? strrchr(base, '.') : strstr(base, ".ko.");
	bool is_kernel =
		pd_starts_with(bytes, "[kernel.") || pd_starts_with(bytes, "[guest.kernel");
	if (base[0] == '[' && !is_kernel)
		snprintf(name.text, sizeof(name.text), "%s", base);
	else if (suffix)
		snprintf(name.text, sizeof(name.text), "[%.*s]", (int)(suffix - base), base);
	for (char *dash = name.text; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/** As in perf, a table's last entry for a name counts. One from a mapping is only a stand-in. */
static bool add_name(struct pd_machine_ids *machine, struct pd_bytes name,
		     const struct pd_listed_id *entry, struct pd_error *err)
{
	size_t number = pd_names_add(&machine->names, name, err);
	if (number == PD_NO_NAME)
		return false;
	if (number == machine->entries.count)
		return pd_push(&machine->entries, entry, err);
	if (entry->in_table)
		machine->entries.items[number] = entry;
	return true;
}

static bool add_entry(struct pd_recorded_ids *ids, const struct pd_listed_id *entry,
		      struct pd_error *err)
{
	struct pd_machine_ids *machine = &ids->machines[pd_is_guest(entry->mode)];
	if (!add_name(machine, entry->name, entry, err))
		return false;
	if (entry->mode != PD_MODE_KERNEL && entry->mode != PD_MODE_GUEST_KERNEL)
		return true;
	struct pd_module_name module = pd_module_name_of((const char *)entry->name.data);
	if (module.text[0])
		return add_name(machine, pd_bytes_of(module.text), entry, err);
	/* The kernel's entry can have any name, such as the path of a vmlinux. */
	if (!machine->kernel)
		machine->kernel = entry;
	return true;
}

bool pd_recorded_ids_init(struct pd_recorded_ids *ids, struct pd_capture *capture,
			  struct pd_job *job)
{
	const struct pd_inventory *inventory = pd_inventory_of(capture, job);
	if (!inventory)
		return false;
	pd_each(entry, &inventory->ids) {
		if (!add_entry(ids, entry, &job->error))
			return false;
	}
	return true;
}

void pd_recorded_ids_deinit(struct pd_recorded_ids *ids)
{
	for (size_t i = 0; i < PD_COUNT(ids->machines); i++) {
		pd_names_deinit(&ids->machines[i].names);
		free(ids->machines[i].entries.items);
	}
}

static const struct pd_listed_id *find(const struct pd_machine_ids *machine, const char *name)
{
	size_t number = pd_names_find(&machine->names, pd_bytes_of(name));
	return number == PD_NO_NAME ? NULL : machine->entries.items[number];
}

const struct pd_listed_id *pd_recorded_entry(const struct pd_recorded_ids *ids,
					     const struct pd_mapped_file *file)
{
	const struct pd_machine_ids *machine = &ids->machines[pd_is_guest(file->mode)];
	const char *name = (const char *)file->name.data;
	if (file->kind == PD_MAPPED_KERNEL && machine->kernel)
		return find(machine, (const char *)machine->kernel->name.data);
	const struct pd_listed_id *entry = find(machine, name);
	if (!entry && file->kind == PD_MAPPED_MODULE) {
		struct pd_module_name module = pd_module_name_of(name);
		return module.text[0] ? find(machine, module.text) : NULL;
	}
	if (!entry && strcmp(name, "[vdso]") == 0)
		return find(machine, "[vdso32]") ?: find(machine, "[vdsox32]");
	return entry;
}
