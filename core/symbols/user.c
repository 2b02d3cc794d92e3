/* Finding what a process has mapped: programs, libraries, the vdso, and JIT code. */
#include <stdio.h>

#include "symbols/finding.h"
#include "symbols/listings.h"
#include "symbols/whole_file.h"

#define DELETED " (deleted)"

bool pd_find_file(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	const struct pd_mapped_file *file = finding->file;
	bool is_deleted = pd_ends_with(file->name, DELETED);
	size_t size = file->name.size - (is_deleted ? strlen(DELETED) : 0);
	char name[PATH_MAX] = "";
	if (size < sizeof(name))
		snprintf(name, sizeof(name), "%.*s", (int)size, (const char *)file->name.data);
	struct pd_search search = { &binaries->places, job, finding->recorded_id };
	pd_search_symfs(&search, name);
	/* What is now at a deleted file's path, or at a guest's, is most likely another file. */
	if (search.id.size || (!is_deleted && !pd_is_guest(file->mode)))
		pd_search_path(&search, "%s", name);
	if (is_deleted)
		pd_search_path(&search, "%s", (const char *)file->name.data);
	pd_search_by_id(&search);
	return pd_finding_adopt(binaries, finding, &search, name);
}

bool pd_find_vdso(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	static const char name[] = "[vdso]";
	struct pd_search search = { &binaries->places, job, finding->recorded_id };
	struct pd_elf own = { 0 };
	pd_search_symfs(&search, name);
	bool may_be_ours = search.id.size || (!pd_is_guest(finding->file->mode) &&
					      pd_is_running_kernel(binaries, job));
	if (may_be_ours && !search.done && pd_elf_open_own_vdso(&own, &job->error))
		pd_search_offer(&search, &own, name);
	pd_search_by_id(&search);
	return pd_finding_adopt(binaries, finding, &search, name);
}

static bool try_jit_map(struct pd_binaries *binaries, struct pd_finding *finding,
			const char *folder, const char *name, struct pd_job *job)
{
	char path[PATH_MAX];
	if (finding->listing ||
	    (size_t)snprintf(path, sizeof(path), "%s%s", folder, name) >= sizeof(path))
		return true;
	struct stat status;
	int fd = pd_open_regular(&binaries->places.opener, path, &status, &job->error);
	if (fd < 0)
		return !pd_failed(&job->error);
	struct pd_table *table = pd_allocate(1, sizeof(*table), &job->error);
	pd_buffer text = { 0 };
	if (!pd_read_and_close(fd, PD_MAX_LISTING_SIZE, &text, job) || !table) {
		free(text.items);
		free(table);
		return false;
	}
	table->strings = text;
	finding->own_listing = table;
	finding->listing = table;
	return pd_parse_jit_map(table, &job->error) &&
	       pd_finding_report(finding,
				 table->entries.count ? PD_BINARY_UNVERIFIED : PD_BINARY_NO_SYMBOLS,
				 path, NULL, &job->error);
}

bool pd_find_jit(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	const char *name = (const char *)finding->binary.name.data;
	pd_each(folder, &binaries->places.options->symfs) {
		if (!try_jit_map(binaries, finding, *folder, name, job) ||
		    !try_jit_map(binaries, finding, *folder, strrchr(name, '/'), job))
			return false;
	}
	return pd_is_guest(finding->file->mode) || try_jit_map(binaries, finding, "", name, job);
}
