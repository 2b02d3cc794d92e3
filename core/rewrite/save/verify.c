#include "rewrite/save/verify.h"

static bool shows_edit(struct pd_edits *edits, const struct pd_inventory *inventory,
		       const struct pd_file_edit *file, struct pd_error *err)
{
	struct pd_bytes name = file->new_name.size ? file->new_name : file->name;
	if (file->mapped && pd_is_renamed(file) &&
	    pd_names_find(&inventory->mapped, name) == PD_NO_NAME)
		return false;
	return !file->add_entry || pd_inventory_find_id(inventory, pd_id_bytes(&file->id), name,
							&edits->key, err) != PD_NO_NAME;
}

bool pd_verify_edits(struct pd_edits *edits, struct pd_capture *result, struct pd_job *job)
{
	if (!edits->capture->problems.kept.count || !pd_edits_change_anything(edits))
		return true;
	const struct pd_inventory *inventory = pd_inventory_of(result, job);
	if (!inventory)
		return false;
	pd_each(file, &edits->files) {
		if (!shows_edit(edits, inventory, file, &job->error))
			return pd_fail(&job->error, PD_UNSUPPORTED, PD_NO_OFFSET,
				       "cannot rewrite: the capture's damage would hide the edit; "
				       "edit a copy of export/perf.data");
	}
	return true;
}
