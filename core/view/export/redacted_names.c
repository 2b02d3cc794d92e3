#include "base/escape.h"
#include "rewrite/edits/kernel_names.h"
#include "rewrite/export/export.h"
#include "view/export/texts.h"

struct alias_writer {
	const struct pd_redaction *redaction;
	struct pd_names listed;
	struct pd_out *out;
	struct pd_error *err;
};

/** Writes a line for each alias once. What a save could not apply is a comment. */
static void put_line(struct alias_writer *key, bool can_be_saved, struct pd_alias alias,
		     struct pd_bytes name)
{
	size_t count = key->listed.list.count;
	if (pd_bytes_equal(name, pd_bytes_of(alias.text)) ||
	    pd_names_add(&key->listed, pd_bytes_of(alias.text), key->err) != count)
		return;
	/* A save would take these for a comment, an arrow or white space. */
	bool has_outer_space = pd_starts_with(name, " ") || pd_ends_with(name, " ");
	pd_out_printf(key->out, "%s%s -> ", can_be_saved ? "" : "# ", alias.text);
	pd_out_escaped(key->out, name, has_outer_space ? "#> " : "#>");
	pd_out_char(key->out, '\n');
}

static bool can_be_renamed_to(const struct pd_mapped_file *file)
{
	if (!pd_is_kernel_mode(file->mode))
		return file->name.size <= PD_MAX_NAME && !pd_starts_with(file->name, "[kernel.") &&
		       !pd_starts_with(file->name, "[guest.kernel.");
	return file->kind == PD_MAPPED_MODULE && pd_names_module(file->name) &&
	       file->name.size <= PD_MAX_KERNEL_NAME;
}

static void put_files(struct alias_writer *key)
{
	const struct pd_redaction *redaction = key->redaction;
	pd_each(move, &redaction->moves) {
		const struct pd_mapped_file *file =
			&redaction->tasks->files.items[move->region->file];
		if (pd_has_private_name(file))
			put_line(key, can_be_renamed_to(file), pd_alias_of_mapping(redaction, move),
				 file->name);
	}
}

static void put_threads(struct alias_writer *key, const struct pd_conversion *conversion)
{
	const struct pd_tasks *tasks = key->redaction->tasks;
	pd_each(thread, &tasks->threads) {
		if (conversion->query->filter &&
		    !pd_map_find(&conversion->references.processes, (uintptr_t)(*thread)->process))
			continue;
		pd_each(comm, &(*thread)->comms) {
			struct pd_bytes name = tasks->comms.list.items[comm->name];
			put_line(key, false, pd_alias_of_thread(key->redaction, name), name);
		}
	}
}

bool pd_render_redacted_names(struct pd_chunk *chunk)
{
	PD_AUTO_RELEASE const struct pd_export *export =
		pd_export_of(chunk->query, PD_EXPORT_REDACTED, chunk->job);
	if (!export)
		return false;
	const struct pd_conversion *conversion = &export->conversion;
	struct alias_writer key = { &conversion->redaction, .out = chunk->out,
				    .err = &chunk->job->error };
	pd_out_string(chunk->out, "# The key to redacted.data: keep it to yourself.\n");
	put_files(&key);
	put_threads(&key, conversion);
	for (size_t i = 0; i < conversion->events.count; i++) {
		const struct pd_event *event = chunk->capture->events.list[i];
		put_line(&key, false, pd_alias_of_event(key.redaction, event), event->name);
	}
	pd_names_deinit(&key.listed);
	return !pd_failed(key.err);
}
