#include "rewrite/save/verify.h"

#include "format/container/reader.h"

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

static bool hash_sample(void *context, const struct pd_record *record, struct pd_error *err)
{
	uint64_t *hash = context;
	*hash = pd_hash(record->bytes, *hash);
	return true;
}

static bool hash_samples(struct pd_capture *capture, uint64_t *hash, struct pd_job *job)
{
	*hash = 0;
	return pd_for_each_record(capture, pd_type_bit(PD_RECORD_SAMPLE), hash_sample, hash, job);
}

/** A damaged size that reached past the end can fit into a longer file, and swallow records. */
static bool verify_samples(struct pd_capture *original, struct pd_capture *result,
			   struct pd_job *job)
{
	uint64_t before;
	uint64_t after;
	if (!hash_samples(original, &before, job) || !hash_samples(result, &after, job))
		return false;
	return before == after ||
	       pd_fail(&job->error, PD_UNSUPPORTED, PD_NO_OFFSET,
		       "cannot rewrite: the capture's damage would hide samples; "
		       "edit a copy of export/perf.data");
}

bool pd_needs_verifying(const struct pd_edits *edits)
{
	return edits->capture->problems.kept.count && pd_edits_change_anything(edits);
}

bool pd_verify_edits(struct pd_edits *edits, struct pd_capture *result, struct pd_job *job)
{
	if (!pd_needs_verifying(edits))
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
	return verify_samples(edits->capture, result, job);
}
