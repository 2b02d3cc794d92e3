#include "symbols/debug/source.h"

#include "base/cleanup.h"
#include "symbols/debug/file.h"
#include "symbols/finding.h"
#include "symbols/reopen.h"

/** Opens the binary or its debug file, whichever has DWARF. Otherwise the file stays empty. */
static bool open_file(struct pd_debug_file *file, struct pd_binaries *binaries,
		      const struct pd_binary *binary, struct pd_job *job)
{
	PD_CLEANUP(pd_elf_close) struct pd_elf elf = { 0 };
	char path[PATH_MAX];
	if (pd_reopen_binary(binaries, binary, &elf, job) && pd_elf_has_dwarf(&elf))
		return pd_debug_file_open(file, binaries->places, &elf,
					  (const char *)binary->found_at.data, job);
	pd_elf_close(&elf);
	if (!pd_failed(&job->error) && pd_open_debug_file(binaries, binary, &elf, path, job))
		return pd_debug_file_open(file, binaries->places, &elf, path, job);
	file->problem = elf.damage;
	return !pd_failed(&job->error);
}

/** NULL if the binary has no ELF file to read, and on failure. */
static struct pd_debug_file *file_of(struct pd_binaries *binaries, const struct pd_binary *binary,
				     struct pd_job *job)
{
	struct pd_image *image = binary ? binary->image : NULL;
	if (!image || binaries->capture->options.without_inlines)
		return NULL;
	if (!image->debug && pd_gate_enter(&image->debug_gate, job)) {
		struct pd_debug_file *file =
			image->debug ? NULL : pd_allocate(1, sizeof(*file), &job->error);
		if (file && open_file(file, binaries, binary, job))
			image->debug = file;
		else
			free(file);
		pd_gate_leave(&image->debug_gate);
	}
	return image->debug;
}

static bool add_frame(pd_source_frames *frames, const char *function, const struct pd_lines *lines,
		      struct pd_line at, struct pd_error *err)
{
	const char *file = lines && at.line ? pd_source_file(lines, at.file) : NULL;
	struct pd_source_frame frame = { function, file, file ? at.line : 0 };
	return pd_push(frames, frame, err);
}

static bool find(struct pd_binaries *binaries, const struct pd_place *place, bool wants_lines,
		 pd_source_frames *frames, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	frames->count = 0;
	struct pd_debug_file *file = file_of(binaries, place->binary, job);
	struct pd_unit *unit = file ? pd_unit_at(file, place->elf_address, job) : NULL;
	if (!unit || (wants_lines && !pd_unit_read_lines(file, unit, job)))
		return !pd_failed(err);
	const struct pd_lines *lines = wants_lines ? &unit->lines : NULL;
	struct pd_line at = lines ? pd_line_at(lines, place->elf_address) : (struct pd_line){ 0 };
	struct pd_table *symbols = &place->binary->image->table;
	const struct pd_scope *scopes = unit->scopes.list.items;
	for (uint32_t i = pd_owner_at(&unit->scopes.ranges, place->elf_address);
	     i != PD_NO_OWNER && scopes[i].caller != PD_NO_OWNER; i = scopes[i].caller) {
		const char *name =
			scopes[i].name ? pd_scope_name_text(scopes[i].name, symbols, err) : NULL;
		if (pd_failed(err) || !add_frame(frames, name, lines, at, err))
			return false;
		at = (struct pd_line){ .file = scopes[i].call_file, .line = scopes[i].call_line };
	}
	return (!frames->count && !at.line) || add_frame(frames, NULL, lines, at, err);
}

bool pd_find_source(struct pd_binaries *binaries, const struct pd_place *place,
		    pd_source_frames *frames, struct pd_job *job)
{
	return find(binaries, place, true, frames, job);
}

bool pd_find_inlined(struct pd_binaries *binaries, const struct pd_place *place,
		     pd_source_frames *frames, struct pd_job *job)
{
	return find(binaries, place, false, frames, job);
}
