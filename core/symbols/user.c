/* Finding what a process has mapped: programs, libraries and the vdso. */
#include <stdio.h>

#include "symbols/finding.h"

#define DELETED " (deleted)"

/**
 * The path that a file had before it was deleted. rpm installs a file as `NAME;HEX` and renames it,
 * which can leave that name to the file that it replaced.
 */
static size_t former_size(struct pd_bytes name)
{
	name.size -= pd_ends_with(name, DELETED) ? strlen(DELETED) : 0;
	const char *text = (const char *)name.data;
	const char *mark = memrchr(text, ';', name.size);
	size_t digits = mark ? strspn(mark + 1, "0123456789abcdef") : 0;
	return digits == 8 && mark + 1 + digits == text + name.size ? (size_t)(mark - text)
								    : name.size;
}

static void search_recorded_path(const struct pd_binaries *binaries,
				 const struct pd_mapped_file *file, const char *path,
				 bool is_former, struct pd_search *search)
{
	const struct pd_evidence *evidence = &binaries->evidence;
	/* A former path most likely has another file now: an ID or the inode must speak for it. */
	bool is_hopeless = pd_is_guest(file->mode) || (is_former && !file->inode);
	struct pd_elf found = { 0 };
	if (search->done || (is_hopeless && !search->id.size) ||
	    !pd_elf_open(&found, &binaries->places->opener, path, search->job))
		return;
	if (!search->id.size && ((is_former && found.status.st_ino != file->inode) ||
				 pd_contradicts(evidence, file, &found, search->job))) {
		pd_search_refuse(search, &found, path);
		return;
	}
	/* The table then has the ID of a file that did not run, and so has perf's cache. */
	if (search->id.size && !file->build_id.size && !is_former &&
	    pd_was_replaced_in_recording(evidence, file, &found))
		search->refused_id = found.id;
	pd_search_offer(search, &found, path);
}

/** Sets the name to go on with. */
static void search_file(struct pd_binaries *binaries, const struct pd_finding *finding,
			struct pd_search *search, char name[PATH_MAX])
{
	const struct pd_mapped_file *file = finding->file;
	const char *recorded = (const char *)file->name.data;
	size_t size = former_size(file->name);
	bool has_former = size < file->name.size;
	snprintf(name, PATH_MAX, "%.*s", size < PATH_MAX ? (int)size : 0, recorded);
	search->id = finding->recorded_id;
	search->refused_id = finding->rivals_id;
	pd_search_symfs(search, name);
	search_recorded_path(binaries, file, name, has_former, search);
	if (has_former) {
		pd_search_symfs(search, recorded);
		search_recorded_path(binaries, file, recorded, false, search);
	}
	pd_search_by_id(search);
	if (finding->id_is_borrowed && search->file.elf && !pd_has_shape_of(file, &search->file))
		pd_elf_close(&search->file);
}

bool pd_find_file(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	char name[PATH_MAX];
	struct pd_search search = { binaries->places, job };
	search_file(binaries, finding, &search, name);
	return pd_finding_adopt(binaries, finding, &search, name);
}

/** perf reads the ID from the path when the recording ends, so the last file has it as a rule. */
bool pd_check_id_owner(struct pd_binaries *binaries, struct pd_finding *draft, struct pd_job *job)
{
	const struct pd_evidence *evidence = &binaries->evidence;
	const struct pd_mapped_file *file = draft->file;
	const struct pd_mapped_file *owner = pd_last_rival(evidence, file);
	if (!owner || !draft->recorded_id.size)
		return true;
	struct pd_elf found = { 0 };
	if (pd_elf_open(&found, &binaries->places->opener, (const char *)file->name.data, job) &&
	    pd_build_id_equal(&found.id, &draft->recorded_id)) {
		const struct pd_mapped_file *same =
			pd_rival_with_inode(evidence, file, found.status.st_ino);
		if (same && !pd_was_replaced(evidence, same, found.source.fd, &found.status))
			owner = same;
	}
	pd_elf_close(&found);
	draft->id_is_borrowed = owner->device != file->device;
	if (owner != file && !draft->id_is_borrowed) {
		draft->rivals_id = draft->recorded_id;
		draft->recorded_id = (struct pd_build_id){ 0 };
	}
	return !pd_failed(&job->error);
}

bool pd_find_vdso(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	static const char name[] = "[vdso]";
	struct pd_search search = { binaries->places, job, finding->recorded_id };
	struct pd_elf own = { 0 };
	pd_search_symfs(&search, name);
	bool may_be_ours = search.id.size || (!pd_is_guest(finding->file->mode) &&
					      pd_is_running_kernel(binaries, job));
	if (may_be_ours && !search.done && pd_elf_open_own_vdso(&own, &job->error))
		pd_search_offer(&search, &own, name);
	pd_search_by_id(&search);
	return pd_finding_adopt(binaries, finding, &search, name);
}
