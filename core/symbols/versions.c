#include "symbols/versions.h"

#include "symbols/finding.h"

/** A perf map, a jitdump or a kallsyms stays the same binary when it changes. */
struct version {
	const struct pd_binary *binary;
	struct pd_file_identity listing;
};

struct pd_file_version {
	uint32_t file; /* Files keep their numbers, which go by the order of the records. */
	struct version version;
};

struct pd_jit_version {
	enum pd_mode mode;
	int32_t pid;
	pd_epoch since;
	struct version dump;
	struct version map;
};

static struct version version_of(const struct pd_finding *finding)
{
	return finding ? (struct version){ finding->interned, finding->listing_identity }
		       : (struct version){ 0 };
}

static bool has_version(const struct pd_finding *finding, const struct version *version)
{
	struct version now = version_of(finding);
	return now.binary == version->binary &&
	       memcmp(&now.listing, &version->listing, sizeof(now.listing)) == 0;
}

bool pd_list_symbol_versions(const struct pd_binaries *binaries,
			     struct pd_symbol_versions *versions, struct pd_error *err)
{
	for (uint32_t i = 0; i < binaries->tasks->files.count; i++) {
		struct pd_file_version file = { i, version_of(binaries->by_file[i]) };
		if (file.version.binary && !pd_push(&versions->files, file, err))
			return false;
	}
	pd_each(item, &binaries->tasks->processes) {
		const struct pd_process *process = *item;
		const struct pd_jit_sources *sources = &binaries->jit_sources[process->number];
		if (!sources->map)
			continue;
		struct pd_jit_version jit = { sources->memory.mode, process->pid, process->since,
					      version_of(sources->dump), version_of(sources->map) };
		if (!pd_push(&versions->processes, jit, err))
			return false;
	}
	return true;
}

bool pd_symbols_are_unchanged(struct pd_binaries *binaries,
			      const struct pd_symbol_versions *versions, struct pd_job *job)
{
	pd_each(file, &versions->files) {
		if (!has_version(pd_finding_at(binaries, file->file, job), &file->version))
			return false;
	}
	pd_each(jit, &versions->processes) {
		const struct pd_process *process =
			pd_process_in(binaries->tasks, jit->mode, jit->pid, jit->since);
		const struct pd_jit_sources *sources =
			process ? pd_jit_sources_of(binaries, process, job) : NULL;
		if (!sources || !has_version(sources->dump, &jit->dump) ||
		    !has_version(sources->map, &jit->map))
			return false;
	}
	return true;
}

void pd_symbol_versions_deinit(struct pd_symbol_versions *versions)
{
	free(versions->files.items);
	free(versions->processes.items);
}
