#include "rewrite/edits/edits.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "model/memory_names.h"
#include "rewrite/edits/kernel_names.h"

enum {
	LONGEST_QUOTE = 200
};

bool pd_refuse_name(struct pd_error *err, struct pd_bytes name, const char *format, ...)
{
	char reason[sizeof(err->message)];
	va_list args;
	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	struct pd_out quote = { 0 };
	size_t shown = PD_MIN(name.size, LONGEST_QUOTE);
	do {
		quote.size = 0;
		pd_out_escaped(&quote, (struct pd_bytes){ name.data, shown }, "");
	} while (quote.size > LONGEST_QUOTE && --shown);
	pd_out_string(&quote, shown < name.size ? "...: " : ": ");
	if (quote.failed)
		pd_fail_memory(err);
	else
		pd_fail(err, PD_INVALID, PD_NO_OFFSET, "%.*s%s", (int)quote.size, quote.data,
			reason);
	pd_out_deinit(&quote);
	return false;
}

/* The escaper leaves exactly those bytes beyond ASCII alone. */
bool pd_is_utf8(struct pd_bytes text)
{
	for (size_t at = 0; at < text.size; at++) {
		struct pd_bytes run = { text.data + at, 0 };
		for (; at < text.size && text.data[at] >= 0x80; at++)
			run.size++;
		if (run.size == 0)
			continue;
		struct pd_out escaped = { .counting = true };
		pd_out_escaped(&escaped, run, "");
		if (escaped.size != run.size)
			return false;
	}
	return true;
}

bool pd_check_name_size(struct pd_bytes name, struct pd_error *err)
{
	if (name.size == 0)
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET, "a name cannot be empty");
	if (name.size > PD_MAX_NAME)
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET,
			       "the name is too long: %zu bytes, where the limit is %d", name.size,
			       PD_MAX_NAME);
	return true;
}

size_t pd_file_number(const struct pd_edits *edits, struct pd_bytes name)
{
	size_t file = pd_names_find(&edits->inventory->mapped, name);
	if (file != PD_NO_NAME)
		return file;
	file = pd_names_find(&edits->unmapped, name);
	return file == PD_NO_NAME ? file : edits->inventory->mapped.list.count + file;
}

size_t pd_known_file_number(const struct pd_edits *edits, struct pd_bytes name,
			    struct pd_error *err)
{
	size_t file = pd_file_number(edits, name);
	if (file != PD_NO_NAME &&
	    (edits->files.items[file].mapped || edits->files.items[file].first_id != PD_NO_NAME))
		return file;
	pd_refuse_name(err, name, "the capture has no such name");
	return PD_NO_NAME;
}

size_t pd_add_file(struct pd_edits *edits, struct pd_bytes name, struct pd_error *err)
{
	size_t known = pd_file_number(edits, name);
	if (known != PD_NO_NAME || !pd_reserve(&edits->files, edits->files.count + 1, err))
		return known;
	size_t number = pd_names_add(&edits->unmapped, name, err);
	if (number == PD_NO_NAME)
		return PD_NO_NAME;
	edits->files.items[edits->files.count] = (struct pd_file_edit){
		.name = edits->unmapped.list.items[number],
		.first_id = PD_NO_NAME,
		.mode = pd_guess_mode(name),
	};
	return edits->files.count++;
}

static bool add_mapped(struct pd_edits *edits, struct pd_error *err)
{
	const struct pd_inventory *inventory = edits->inventory;
	for (size_t i = 0; i < inventory->mapped.list.count; i++) {
		struct pd_file_edit file = { .name = inventory->mapped.list.items[i],
					     .first_id = PD_NO_NAME,
					     .mode = inventory->modes.items[i],
					     .mapped = true };
		/* perf drops an entry that has any other mode. */
		if (!pd_is_kernel_mode(file.mode) && file.mode != PD_MODE_USER &&
		    file.mode != PD_MODE_GUEST_USER)
			file.mode = pd_guess_mode(file.name);
		if (edits->kernel_mapping == PD_NO_NAME &&
		    pd_starts_with(file.name, PD_KERNEL_NAME))
			edits->kernel_mapping = i;
		if (!pd_push(&edits->files, file, err))
			return false;
	}
	return true;
}

/** Goes backwards, so that each file's pairs are linked in order and the first entry wins. */
static bool add_listed(struct pd_edits *edits, struct pd_error *err)
{
	for (size_t i = edits->inventory->ids.count; i-- > 0;) {
		const struct pd_listed_id *listed = &edits->inventory->ids.items[i];
		size_t number = pd_add_file(edits, listed->name, err);
		if (number == PD_NO_NAME)
			return false;
		struct pd_file_edit *file = &edits->files.items[number];
		edits->ids[i] = (struct pd_id_edit){ .file = number, .next = file->first_id };
		file->first_id = i;
		if (!file->mapped)
			file->mode = listed->mode;
		if (listed->in_table && listed->mode == PD_MODE_KERNEL && listed->pid == -1 &&
		    !pd_names_module(listed->name) && (!file->mapped || pd_maps_kernel(file)))
			edits->kernel_entry = number;
	}
	if (edits->kernel_entry == PD_NO_NAME)
		edits->kernel_entry = pd_add_file(edits, pd_bytes_of(PD_KERNEL_NAME), err);
	return !pd_failed(err);
}

struct pd_edits *pd_edits_create(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_inventory *inventory = pd_inventory_of(capture, job);
	struct pd_edits *edits = inventory ? pd_allocate(1, sizeof(*edits), err) : NULL;
	if (!edits)
		return NULL;
	edits->capture = capture;
	edits->inventory = inventory;
	edits->kernel_mapping = PD_NO_NAME;
	edits->kernel_entry = PD_NO_NAME;
	edits->ids = pd_allocate(inventory->ids.count, sizeof(*edits->ids), err);
	if (edits->ids && add_mapped(edits, err) && add_listed(edits, err))
		return edits;
	pd_edits_destroy(edits);
	return NULL;
}

void pd_edits_destroy(struct pd_edits *edits)
{
	if (!edits)
		return;
	free(edits->files.items);
	free(edits->ids);
	free(edits->key.items);
	pd_names_deinit(&edits->unmapped);
	pd_arena_deinit(&edits->new_names);
	pd_out_deinit(&edits->save_notes);
	pd_out_deinit(&edits->report);
	free(edits);
}

bool pd_edits_change_anything(const struct pd_edits *edits)
{
	return edits->renames || edits->id_changes;
}

/**
 * Readers know memory that is no file by its name, and look for a JIT's symbols there. The vDSO or
 * a memfd may be renamed to a copy of its content, but not by a prefix that is meant for all paths.
 */
static bool must_keep_name(const struct pd_file_edit *file, struct pd_bytes new_name)
{
	if (pd_is_kernel_mode(file->mode))
		return false;
	struct pd_bytes name = file->name;
	if (pd_starts_with(name, "[") || pd_names_memory_file(name)) {
		if (new_name.size > name.size &&
		    memcmp(new_name.data + new_name.size - name.size, name.data, name.size) == 0)
			return true;
	}
	return pd_names_anonymous_memory(name) && !pd_names_anonymous_memory(new_name);
}

bool pd_rename_file(struct pd_edits *edits, size_t number, struct pd_bytes new_name,
		    struct pd_error *err)
{
	struct pd_file_edit *file = &edits->files.items[number];
	if (pd_bytes_equal(new_name, file->new_name.size ? file->new_name : file->name))
		return true;
	if (file->new_name.size)
		return pd_refuse_name(err, file->name, "it is given two different new names");
	if (!pd_check_name_size(new_name, err) || !pd_check_kernel_rename(file, new_name, err))
		return false;
	if (must_keep_name(file, new_name)) {
		file->keeps_name = true;
		return true;
	}
	const char *copy = pd_arena_copy(&edits->new_names, new_name, err);
	if (!copy)
		return false;
	file->new_name = (struct pd_bytes){ (const uint8_t *)copy, new_name.size };
	edits->renames++;
	return true;
}

bool pd_rename_listed(struct pd_edits *edits, size_t listed, struct pd_bytes new_name,
		      struct pd_error *err)
{
	struct pd_file_edit *file = &edits->files.items[edits->ids[listed].file];
	file->entry_only = pd_maps_kernel(file) && edits->inventory->ids.items[listed].in_table;
	return pd_rename_file(edits, edits->ids[listed].file, new_name, err);
}

void pd_set_listed_id(struct pd_edits *edits, size_t listed, const struct pd_id *id)
{
	struct pd_id_edit *edit = &edits->ids[listed];
	edits->id_changes -= edit->changed;
	edit->id = *id;
	edit->changed = !pd_bytes_equal(pd_id_bytes(id), edits->inventory->ids.items[listed].id);
	edits->id_changes += edit->changed;
}

/** What a name already has, as give_id() found it. */
struct holdings {
	bool listed;
	bool in_table;
	bool changed;
};

static bool give_id(struct pd_edits *edits, size_t number, const struct pd_id *id,
		    struct holdings *had, struct pd_error *err)
{
	struct pd_file_edit *file = &edits->files.items[number];
	if (file->id.size && !pd_bytes_equal(pd_id_bytes(&file->id), pd_id_bytes(id)))
		return pd_refuse_name(err, file->name, "it is given two different build IDs");
	file->id = *id;
	for (size_t i = file->first_id; i != PD_NO_NAME; i = edits->ids[i].next) {
		pd_set_listed_id(edits, i, id);
		had->listed = true;
		had->in_table |= edits->inventory->ids.items[i].in_table;
		had->changed |= edits->ids[i].changed;
	}
	return true;
}

bool pd_set_file_id(struct pd_edits *edits, size_t number, const struct pd_id *id,
		    struct pd_error *err)
{
	size_t mapping = number;
	size_t entry = number;
	if (edits->kernel_mapping != PD_NO_NAME &&
	    (number == edits->kernel_mapping || number == edits->kernel_entry)) {
		mapping = edits->kernel_mapping;
		entry = edits->kernel_entry;
	}
	struct pd_file_edit *file = &edits->files.items[entry];
	if (file->id.size && pd_bytes_equal(pd_id_bytes(&file->id), pd_id_bytes(id)))
		return true;
	struct holdings had = { 0 };
	if (!give_id(edits, mapping, id, &had, err) ||
	    (entry != mapping && !give_id(edits, entry, id, &had, err)))
		return false;
	if (had.in_table || (had.listed && !had.changed))
		return true;
	edits->id_changes++;
	/* Making room in an MMAP2 would destroy its inode fields. */
	file->add_entry =
		!edits->files.items[mapping].mapped || edits->inventory->needs_entry.items[mapping];
	edits->new_entries += file->add_entry;
	return !file->add_entry || pd_check_name_size(file->name, err);
}

const struct pd_id *pd_edited_id(struct pd_edits *edits, const struct pd_file_edit *file,
				 struct pd_bytes id, struct pd_error *err)
{
	if (!file || !edits->id_changes)
		return NULL;
	if (id.size == 0)
		return file->id.size ? &file->id : NULL;
	size_t listed = pd_inventory_find_id(edits->inventory, id, file->name, &edits->key, err);
	return listed != PD_NO_NAME && edits->ids[listed].changed ? &edits->ids[listed].id : NULL;
}

static bool copy_id(const void *bytes, size_t size, struct pd_id *id, struct pd_error *err)
{
	*id = (struct pd_id){ .size = (uint8_t)size };
	if (size == 0 || size > PD_MAX_BUILD_ID)
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET,
			       "a build ID has 1 to %d bytes, not %zu", PD_MAX_BUILD_ID, size);
	memcpy(id->bytes, bytes, size);
	return true;
}

bool pd_edits_rename(struct pd_edits *edits, const char *name, const char *new_name,
		     struct pd_job *job)
{
	size_t file = pd_known_file_number(edits, pd_bytes_of(name), &job->error);
	return file != PD_NO_NAME &&
	       pd_rename_file(edits, file, pd_bytes_of(new_name), &job->error);
}

bool pd_edits_rename_by_build_id(struct pd_edits *edits, const void *id, size_t id_size,
				 const char *new_name, struct pd_job *job)
{
	struct pd_id wanted;
	if (!copy_id(id, id_size, &wanted, &job->error))
		return false;
	/* An entry of unstated length pads a shorter ID with zeros. */
	struct pd_bytes padded = { wanted.bytes, PD_MAX_BUILD_ID };
	bool found = false;
	for (size_t i = 0; i < edits->inventory->ids.count; i++) {
		const struct pd_listed_id *listed = &edits->inventory->ids.items[i];
		if (!pd_bytes_equal(listed->id, pd_id_bytes(&wanted)) &&
		    !pd_bytes_equal(listed->id, padded))
			continue;
		/* The kernel's mapping keeps its name when its entry, which comes first, has the
		 * new one. */
		if (found && !listed->in_table &&
		    pd_maps_kernel(&edits->files.items[edits->ids[i].file]))
			continue;
		if (!pd_rename_listed(edits, i, pd_bytes_of(new_name), &job->error))
			return false;
		found = true;
	}
	return found || pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET, "no file has this build ID");
}

bool pd_edits_set_build_id(struct pd_edits *edits, const char *name, const void *id, size_t id_size,
			   struct pd_job *job)
{
	struct pd_id new_id;
	if (!copy_id(id, id_size, &new_id, &job->error))
		return false;
	size_t file = pd_add_file(edits, pd_bytes_of(name), &job->error);
	return file != PD_NO_NAME && pd_set_file_id(edits, file, &new_id, &job->error);
}

bool pd_edits_remove_build_id(struct pd_edits *edits, const char *name, struct pd_job *job)
{
	const struct pd_file_edit *file = pd_edit_of(edits, pd_bytes_of(name));
	if (!file || file->first_id == PD_NO_NAME)
		return pd_refuse_name(&job->error, pd_bytes_of(name), "it has no build ID");
	if (file->id.size)
		return pd_refuse_name(&job->error, file->name,
				      "its build ID is both set and removed");
	for (size_t i = file->first_id; i != PD_NO_NAME; i = edits->ids[i].next)
		pd_set_listed_id(edits, i, &(struct pd_id){ 0 });
	return true;
}
