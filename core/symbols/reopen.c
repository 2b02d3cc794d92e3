#include "symbols/reopen.h"

#include <stdio.h>

#include "symbols/finding.h"

bool pd_reopen_binary(struct pd_binaries *binaries, const struct pd_binary *binary,
		      struct pd_elf *file, struct pd_job *job)
{
	const struct pd_image *image = binary->image;
	if (!image)
		return false;
	if (image->memory.count)
		return pd_elf_open_copy(
			file, (struct pd_bytes){ image->memory.items, image->memory.count },
			&job->error);
	if (pd_elf_open(file, &binaries->places->opener, image->path, job) &&
	    !pd_image_is_unchanged(image, &file->status))
		pd_elf_close(file);
	return file->elf;
}

bool pd_open_debug_file(struct pd_binaries *binaries, const struct pd_binary *binary,
			struct pd_elf *file, char path[PATH_MAX], struct pd_job *job)
{
	struct pd_search own = { binaries->places, job };
	struct pd_search debug = { .wants_dwarf = true };
	const char *name = (const char *)binary->mapped_name.data;
	if (pd_reopen_binary(binaries, binary, &own.file, job)) {
		snprintf(own.path, sizeof(own.path), "%s", binary->image->path);
		pd_search_debug_file(&debug, &own, name);
		if (!debug.done && !pd_failed(&job->error))
			binary->image->dwarf_missed_for = name;
	}
	if (debug.file.elf) {
		*file = debug.file;
		debug.file = (struct pd_elf){ 0 };
		snprintf(path, PATH_MAX, "%s", debug.path);
	}
	file->damage = debug.damage;
	pd_search_deinit(&debug);
	pd_search_deinit(&own);
	return file->elf;
}
