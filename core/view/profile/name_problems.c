/* The lines in `problems` on names that the capture can neither confirm nor refute. */
#include "view/profile/name_problems.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "profile/scan.h"
#include "symbols/backup.h"
#include "symbols/finding.h"
#include "view/problems.h"

/** Whether another file than the one that ran lies at the recorded path, on the same device. */
static bool may_be_rebuilt(struct pd_binaries *binaries, uint32_t number, struct pd_job *job)
{
	const struct pd_mapped_file *file = &binaries->tasks->files.items[number];
	if (!file->inode || file->build_id.size || pd_recorded_entry(&binaries->ids, file) ||
	    binaries->evidence.host == PD_DIFFERS)
		return false;
	struct stat status;
	int fd = pd_open_regular(&binaries->places->opener, (const char *)file->name.data, &status,
				 &job->error);
	if (fd < 0)
		return false;
	close(fd);
	if (status.st_dev != file->device || status.st_ino == file->inode)
		return false;
	const struct pd_binary *binary = pd_binary_of(binaries, number, job);
	return binary && binary->status == PD_BINARY_UNVERIFIED &&
	       pd_bytes_equal(binary->found_at, file->name) &&
	       !pd_was_renamed(binaries->capture, file, job);
}

static void report_rebuilt(struct pd_chunk *chunk, struct pd_binaries *binaries)
{
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
		"this is not the file that ran, and no build ID tells whether it is a copy; "
		"if it was rebuilt, its names are wrong: supply the old one with -o symfs=DIR");
	struct pd_names reported PD_CLEANUP(pd_names_deinit) = { 0 };
	for (uint32_t i = 0; i < binaries->tasks->files.count && pd_keep_going(chunk->job); i++) {
		/* Each build that ran is a file of its own, by the same name. */
		struct pd_bytes name = binaries->tasks->files.items[i].name;
		if (pd_names_find(&reported, name) == PD_NO_NAME &&
		    may_be_rebuilt(binaries, i, chunk->job) &&
		    pd_names_add(&reported, name, &chunk->job->error) != PD_NO_NAME)
			pd_report(chunk, "symbols", (const char *)name.data, 0, &problem);
	}
}

struct reuse_count {
	_Alignas(64) uint64_t samples;
	uint64_t in_reused_code;
};

static bool count_reuse(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct reuse_count *count = (struct reuse_count *)context + observer->worker;
	if (!pd_find_sites(observer, job))
		return false;
	bool is_reused = false;
	pd_each(frame, &observer->callers)
		is_reused |= pd_site_of(observer, *frame)->place.had_other_name;
	count->samples++;
	count->in_reused_code += is_reused;
	return true;
}

static bool has_perf_map(struct pd_binaries *binaries, struct pd_job *job)
{
	pd_each(process, &binaries->tasks->processes) {
		pd_each(region, &(*process)->regions) {
			if (!region->is_memory || !(region->prot & PD_PROT_EXEC))
				continue;
			const struct pd_jit_sources *sources =
				pd_jit_sources_of(binaries, *process, job);
			if (!sources || sources->map->jit)
				return sources;
		}
	}
	return false;
}

static void report_reuse(struct pd_chunk *chunk, struct pd_binaries *binaries)
{
	struct reuse_count counts[PD_MAX_THREADS] = { 0 };
	if (!has_perf_map(binaries, chunk->job) ||
	    !pd_scan(chunk->query, true, count_reuse, counts, chunk->job))
		return;
	struct reuse_count all = { 0 };
	for (size_t i = 0; i < PD_MAX_THREADS; i++) {
		all.samples += counts[i].samples;
		all.in_reused_code += counts[i].in_reused_code;
	}
	if (!all.in_reused_code)
		return;
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_UNSUPPORTED, PD_NO_OFFSET,
		"%" PRIu64 " of %" PRIu64 " stacks (%.2f%%) have an address with several names "
		"in a perf map, and show the last; record a jitdump, which has times",
		all.in_reused_code, all.samples,
		100.0 * (double)all.in_reused_code / (double)all.samples);
	pd_report(chunk, "symbols", NULL, 0, &problem);
}

bool pd_report_doubtful_names(struct pd_chunk *chunk)
{
	/* Too many threads or mappings make this fail, which another reporter tells. */
	struct pd_job job = *chunk->job;
	struct pd_binaries *binaries = pd_binaries_of(chunk->capture, &job);
	if (!binaries)
		return pd_pass_on_failure(&chunk->job->error, &job.error);
	report_rebuilt(chunk, binaries);
	report_reuse(chunk, binaries);
	return !pd_failed(&chunk->job->error);
}
