/* processes/PID/maps, as in /proc: what the process had mapped in the end. */
#include "base/escape.h"
#include "format/analysis.h"
#include "model/tasks.h"
#include "view/profile/views.h"

enum {
	MAPS_NAME_COLUMN = 73
};

/** The address at which each chunk starts. */
typedef PD_VECTOR(uint64_t) chunk_starts;

static void put_mapping(struct pd_out *out, const struct pd_tasks *tasks,
			const struct pd_mapped_range *part)
{
	const struct pd_region *region = part->region;
	const struct pd_mapped_file *file = &tasks->files.items[region->recorded_file];
	/* The kernel gives perf an address as the offset of memory that is no file. */
	uint64_t offset = file->kind == PD_MAPPED_ANONYMOUS || region->file != region->recorded_file
				  ? 0
				  : region->pgoff + (part->first_address - region->start);
	size_t start = out->size;
	pd_out_printf(
		out,
		"%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " %02" PRIx32 ":%02" PRIx32
		" %" PRIu64 " ",
		part->first_address, part->last_address + 1 ?: UINT64_MAX,
		region->prot & PD_PROT_READ ? 'r' : '-', region->prot & PD_PROT_WRITE ? 'w' : '-',
		region->prot & PD_PROT_EXEC ? 'x' : '-', region->flags & PD_MAP_SHARED ? 's' : 'p',
		offset, region->major, region->minor, region->inode);
	if (!pd_bytes_equal(file->name, pd_bytes_of("//anon"))) {
		pd_out_repeat(out, ' ',
			      MAPS_NAME_COLUMN - PD_MIN(out->size - start, MAPS_NAME_COLUMN));
		pd_out_escaped(out, file->name, "");
	}
	pd_out_char(out, '\n');
}

/** What lies at an address in the end, as far as the same mapping goes on. */
static struct pd_mapped_range stretch_from(const struct pd_process *process, uint64_t address)
{
	struct pd_mapped_range part = pd_locate(process, address, PD_LAST_EPOCH);
	part.first_address = address;
	while (part.last_address != UINT64_MAX) {
		struct pd_mapped_range next =
			pd_locate(process, part.last_address + 1, PD_LAST_EPOCH);
		if (next.region != part.region)
			break;
		part.last_address = next.last_address;
	}
	return part;
}

/** Writes a chunk's lines from *address on, and moves that. False if they were the last. */
static bool put_lines(struct pd_out *out, const struct pd_tasks *tasks,
		      const struct pd_process *process, uint64_t *address)
{
	for (size_t lines = 0; lines < PD_NAMES_PER_CHUNK;) {
		struct pd_mapped_range part = stretch_from(process, *address);
		/* An exec unmaps everything. */
		if (part.region && part.region->since >= process->last_exec) {
			put_mapping(out, tasks, &part);
			lines++;
		}
		if (part.last_address == UINT64_MAX)
			return false;
		*address = part.last_address + 1;
	}
	return true;
}

/** `key` is a pd_process_group(). NULL if no record names the process. */
static const struct pd_process *process_of(const struct pd_tasks *tasks, uint64_t key)
{
	return pd_process_at(tasks, (int32_t)(key >> 32), PD_LAST_EPOCH);
}

static void destroy(void *result)
{
	chunk_starts *starts = result;
	free(starts->items);
	free(starts);
}

static void *build(struct pd_capture *capture, uint64_t key, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	chunk_starts *starts = tasks ? pd_allocate(1, sizeof(*starts), &job->error) : NULL;
	if (!starts)
		return NULL;
	const struct pd_process *process = process_of(tasks, key);
	struct pd_out nowhere = { .counting = true };
	uint64_t address = 0;
	while (process && pd_keep_going(job) && pd_push(starts, address, &job->error) &&
	       put_lines(&nowhere, tasks, process, &address))
		continue;
	if (!pd_failed(&job->error))
		return starts;
	destroy(starts);
	return NULL;
}

bool pd_render_maps(struct pd_chunk *chunk)
{
	static const struct pd_analysis analysis = { build, destroy };
	const chunk_starts *starts =
		pd_analyse(chunk->capture, &analysis, chunk->argument, chunk->job);
	const struct pd_tasks *tasks = starts ? pd_tasks_of(chunk->capture, chunk->job) : NULL;
	if (!tasks)
		return false;
	chunk->past_end = chunk->number >= starts->count;
	if (!chunk->past_end) {
		uint64_t address = starts->items[chunk->number];
		put_lines(chunk->out, tasks, process_of(tasks, chunk->argument), &address);
	}
	return true;
}
