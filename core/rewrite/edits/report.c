/* What an edit set does, in words. */
#include "base/escape.h"
#include "rewrite/edits/edits.h"

static void put_name(struct pd_out *out, const char *before, struct pd_bytes name)
{
	pd_out_string(out, before);
	pd_out_escaped(out, name, "");
}

static void put_id(struct pd_out *out, const char *before, struct pd_bytes id)
{
	pd_out_string(out, before);
	pd_out_hex_bytes(out, id);
}

static void put_file(const struct pd_edits *edits, const struct pd_file_edit *file,
		     struct pd_out *out)
{
	if (file->new_name.size) {
		put_name(out, "renamed ", file->name);
		put_name(out, " -> ", file->new_name);
		pd_out_string(out, file->entry_only ? " (only its build-ID entry)\n" : "\n");
	}
	struct pd_bytes name = file->new_name.size ? file->new_name : file->name;
	for (size_t i = file->first_id; i != PD_NO_NAME; i = edits->ids[i].next) {
		const struct pd_id_edit *edit = &edits->ids[i];
		if (!edit->changed)
			continue;
		put_id(out, edit->id.size ? "changed build ID " : "removed build ID ",
		       edits->inventory->ids.items[i].id);
		if (edit->id.size)
			put_id(out, " to ", pd_id_bytes(&edit->id));
		put_name(out, " of ", name);
		pd_out_char(out, '\n');
	}
	bool fills_mappings =
		file->mapped && !edits->inventory->needs_entry.items[file - edits->files.items];
	if (file->id.size && file->first_id == PD_NO_NAME && (file->add_entry || fills_mappings)) {
		put_id(out, "added build ID ", pd_id_bytes(&file->id));
		put_name(out, " of ", name);
		pd_out_char(out, '\n');
	}
}

static bool is_known_feature(unsigned number)
{
	return (number >= PD_FEATURE_TRACING_DATA && number <= PD_FEATURE_BOOT_ID) ||
	       (number >= PD_FEATURE_FILE && number <= PD_FEATURE_INIT_MAP);
}

static void put_warnings(const struct pd_capture *capture, struct pd_out *out)
{
	static const char consequence[] = "any name, ID or offset in it is copied unchanged";
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		bool present =
			capture->features[number].present || capture->late_features[number].present;
		if (present && !is_known_feature(number))
			pd_out_printf(out, "warning: feature %u is unknown; %s\n", number,
				      consequence);
	}
	pd_each(tally, &capture->index.totals.types) {
		if (!pd_is_known_type(tally->type))
			pd_out_printf(out, "warning: record type %" PRIu32 " is unknown; %s\n",
				      tally->type, consequence);
	}
	if (capture->problems.kept.count)
		pd_out_string(out, "warning: the capture is damaged, as `problems` says; what "
				   "cannot be read is copied unchanged\n");
}

static bool put_mentions(struct pd_edits *edits, struct pd_out *out, struct pd_job *job)
{
	const struct pd_feature *cmdline;
	if (!pd_feature_find(edits->capture, PD_FEATURE_CMDLINE, &cmdline, job))
		return false;
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(edits->capture, cmdline, &buffer, &local);
	for (uint32_t left = pd_read_u32(&cur, "nr"); left && pd_cursor_ok(&cur); left--) {
		struct pd_bytes word = pd_read_string(&cur, "word");
		if (word.size && pd_is_renamed(pd_edit_of(edits, word))) {
			put_name(out, "note: features/cmdline still mentions ", word);
			pd_out_char(out, '\n');
		}
	}
	free(buffer.items);
	pd_out_string(out, "note: command lines, thread and event names, tracepoint data and stack "
			   "dumps keep their text\n");
	return pd_pass_on_failure(&job->error, &local);
}

const char *pd_edits_report(struct pd_edits *edits, struct pd_job *job)
{
	struct pd_out *out = &edits->report;
	pd_out_deinit(out);
	*out = (struct pd_out){ 0 };
	if (pd_edits_change_anything(edits)) {
		pd_each(file, &edits->files)
			put_file(edits, file, out);
		put_warnings(edits->capture, out);
	} else {
		pd_out_string(out, "nothing changed\n");
	}
	pd_each(file, &edits->files) {
		if (!file->keeps_name || file->new_name.size)
			continue;
		put_name(out, "note: ", file->name);
		pd_out_string(out, " is no file, and keeps its name\n");
	}
	if (edits->renames && !put_mentions(edits, out, job))
		return NULL;
	if (!edits->save_notes.failed)
		pd_out_write(out, edits->save_notes.data, edits->save_notes.size);
	pd_out_char(out, '\0');
	if (!out->failed && !edits->save_notes.failed)
		return out->data;
	pd_fail_memory(&job->error);
	return NULL;
}
