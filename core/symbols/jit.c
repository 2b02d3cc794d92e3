/* Finding the names of JIT code, and whose of them apply to a process at a moment. */
#include <stdio.h>
#include <unistd.h>

#include "symbols/container.h"
#include "symbols/finding.h"
#include "symbols/listings.h"
#include "symbols/whole_file.h"

/** A search for a perf map or a jitdump. The first file that opens is taken. */
struct listing {
	struct pd_binaries *binaries;
	struct pd_job *job;
	int fd;
	struct stat status;
	char path[PATH_MAX];
};

static void try_path(struct listing *listing, const char *folder, const char *name)
{
	if (listing->fd < 0 &&
	    (size_t)snprintf(listing->path, PATH_MAX, "%s%s", folder, name) < PATH_MAX)
		listing->fd = pd_open_regular(&listing->binaries->places->opener, listing->path,
					      &listing->status, &listing->job->error);
}

static bool try_symfs(struct listing *listing, const char *name)
{
	pd_each(folder, &listing->binaries->places->symfs) {
		try_path(listing, *folder, name);
		try_path(listing, *folder, strrchr(name, '/') ?: name);
	}
	return listing->fd >= 0;
}

static void try_container(struct listing *listing, const struct pd_container *container,
			  const char *name)
{
	snprintf(listing->path, PATH_MAX, "%s%s", container->root, name);
	listing->fd = pd_open_below(&listing->binaries->places->opener, container->root, name,
				    &listing->status, &listing->job->error);
}

static bool report(struct pd_finding *finding, const struct listing *listing)
{
	enum pd_binary_status status = PD_BINARY_STALE;
	if (finding->jit)
		status = finding->jit->table.entries.count ? PD_BINARY_UNVERIFIED
							   : PD_BINARY_NO_SYMBOLS;
	finding->listing_identity = pd_identity_of(&listing->status);
	return pd_finding_report(finding, status, listing->path, NULL, &listing->job->error);
}

/** Pids are used again. A map may well be newer than the capture: Java writes one on request. */
static bool is_of_another_process(const struct pd_evidence *evidence, int32_t pid,
				  const struct stat *status)
{
	uint64_t modified = pd_nanoseconds(status->st_mtim);
	if (evidence->host == PD_DIFFERS ||
	    (evidence->boot == PD_DIFFERS && modified > evidence->booted))
		return true;
	const struct pd_process *process = pd_process_at(evidence->tasks, pid, 0);
	/* Files are stamped by a clock that lags. */
	return process && process->parent &&
	       modified + PD_SECOND < pd_wall_time_of_epoch(evidence, process->since);
}

bool pd_find_jit(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	const char *name = (const char *)finding->binary.name.data;
	int32_t pid = finding->file->pid;
	struct listing listing = { binaries, job, -1 };
	bool is_stale = false;
	if (!try_symfs(&listing, name) && !pd_is_guest(finding->file->mode)) {
		struct pd_container container = pd_container_of(&binaries->evidence, pid, job);
		char inner_name[32];
		snprintf(inner_name, sizeof(inner_name), "/tmp/perf-%" PRId32 ".map",
			 container.inner_pid);
		if (container.inner_pid)
			try_container(&listing, &container, inner_name);
		else
			try_path(&listing, "", name);
		is_stale = is_of_another_process(&binaries->evidence, pid, &listing.status);
	}
	if (listing.fd < 0)
		return !pd_failed(&job->error);
	finding->jit = is_stale ? NULL : pd_allocate(1, sizeof(*finding->jit), &job->error);
	if (!finding->jit) {
		close(listing.fd);
		return !pd_failed(&job->error) && report(finding, &listing);
	}
	struct pd_table *table = &finding->jit->table;
	return pd_read_and_close(listing.fd, PD_MAX_LISTING_SIZE, &table->strings, job) &&
	       pd_parse_jit_map(table, &job->error) &&
	       pd_jit_code_seal(finding->jit, &job->error) && report(finding, &listing);
}

bool pd_jitdump_is_timed(const struct pd_binaries *binaries, const struct pd_jit_code *code)
{
	return !code->counts_cycles && strcmp(binaries->evidence.clock->name, "monotonic") == 0;
}

bool pd_find_jitdump(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	const struct pd_mapped_file *file = finding->file;
	const char *name = (const char *)file->name.data;
	struct listing listing = { binaries, job, -1 };
	bool is_stale = false;
	if (!try_symfs(&listing, name) && !pd_is_guest(file->mode)) {
		struct pd_container container =
			pd_container_of(&binaries->evidence, file->pid, job);
		if (container.inner_pid)
			try_container(&listing, &container, name);
		try_path(&listing, "", name);
		is_stale = listing.fd >= 0 &&
			   pd_was_replaced(&binaries->evidence, file, listing.fd, &listing.status);
	}
	if (listing.fd < 0)
		return !pd_failed(&job->error);
	struct pd_source source = { listing.fd, NULL, (uint64_t)listing.status.st_size };
	finding->jit = is_stale ? NULL : pd_allocate(1, sizeof(*finding->jit), &job->error);
	if (finding->jit)
		pd_read_jitdump(finding->jit, &source, job);
	close(listing.fd);
	return !pd_failed(&job->error) && report(finding, &listing);
}

/** Threads that race here get the same findings. */
const struct pd_jit_sources *pd_jit_sources_of(struct pd_binaries *binaries,
					       const struct pd_process *process, struct pd_job *job)
{
	struct pd_jit_sources *sources = &binaries->jit_sources[process->number];
	if (sources->map)
		return sources;
	const struct pd_mapped_file *dump = NULL;
	pd_each(region, &process->regions) {
		const struct pd_mapped_file *file = &binaries->tasks->files.items[region->file];
		dump = file->kind == PD_MAPPED_JITDUMP ? file : dump;
	}
	struct pd_finding *found = dump ? pd_finding_of(binaries, dump, job) : NULL;
	if (found && found->jit)
		sources->dump = found;
	pthread_mutex_lock(&binaries->mutex);
	if (!sources->memory.name.data)
		sources->memory = (struct pd_mapped_file){
			pd_bytes_of("//anon"),
			.mode = process->is_guest ? PD_MODE_GUEST_USER : PD_MODE_USER,
			.kind = PD_MAPPED_ANONYMOUS,
			.pid = process->pid,
		};
	pthread_mutex_unlock(&binaries->mutex);
	found = pd_failed(&job->error) ? NULL : pd_finding_of(binaries, &sources->memory, job);
	if (!found)
		return NULL;
	sources->map = found;
	return sources;
}

/** Whether the process has listed the address at all, even if its name then cannot be told. */
static bool look_up_own(const struct pd_binaries *binaries, const struct pd_jit_sources *sources,
			uint64_t time, bool is_inherited, struct pd_hit *hit)
{
	const struct pd_finding *dump = sources->dump;
	hit->jit = dump && pd_jit_latest(dump->jit, hit->address) ? dump : sources->map;
	struct pd_jit_code *code = hit->jit->jit;
	const struct pd_table_entry *latest = code ? pd_jit_latest(code, hit->address) : NULL;
	if (!latest)
		return false;
	hit->table = &code->table;
	if (hit->jit == dump && time && pd_jitdump_is_timed(binaries, code)) {
		hit->entry = pd_jit_at_time(code, hit->address, time);
		return hit->entry;
	}
	/* A map does not tell which of its lines came before a fork. */
	hit->entry = pd_jit_at_any_time(code, hit->address);
	hit->had_other_name = !hit->entry && hit->jit != dump && !is_inherited;
	if (hit->had_other_name)
		hit->entry = latest;
	return true;
}

struct pd_hit pd_look_up_jit(struct pd_binaries *binaries, const struct pd_region *region,
			     const struct pd_moment *moment, uint64_t address, struct pd_job *job)
{
	struct pd_hit hit = { .address = address };
	const struct pd_process *process =
		region->process->has_clones && moment->process ? moment->process : region->process;
	uint64_t time = moment->time;
	for (int age = 0; age <= PD_MAX_ANCESTORS; age++) {
		const struct pd_jit_sources *sources = pd_jit_sources_of(binaries, process, job);
		if (!sources || look_up_own(binaries, sources, time, age > 0, &hit) ||
		    !process->parent || region->exec > process->since)
			break;
		region = pd_locate(process->parent, address, process->since).region;
		if (!region || !region->is_memory)
			break;
		time = pd_time_of_epoch(binaries->tasks, process->since);
		process = process->parent;
	}
	return hit;
}

bool pd_jit_needs_moment(struct pd_binaries *binaries, const struct pd_region *region,
			 struct pd_job *job)
{
	const struct pd_jit_sources *sources = pd_jit_sources_of(binaries, region->process, job);
	return sources && (region->process->has_clones || sources->dump);
}
