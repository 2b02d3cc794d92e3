/* processes/PID/. If a pid was used again, its name and maps are those of its last life. */
#include "base/escape.h"
#include "base/sink.h"
#include "model/tasks.h"
#include "stacks/census.h"
#include "stacks/pairs.h"
#include "stacks/tally.h"
#include "view/event_names.h"
#include "view/profile/profile.h"
#include "view/profile/views.h"

enum {
	MAPS_NAME_COLUMN = 73
};

static int32_t pid_of(uint64_t key)
{
	return (int32_t)(key >> 32);
}

/** The first of a process's counts, or the one after a given one; NULL at the end. */
static const struct pd_map_entry *next_count(const pd_counts *counts, int32_t pid,
					     const struct pd_map_entry *count)
{
	size_t at = count ? (size_t)(count - counts->items) + 1
			  : pd_first_pair_from(counts->items, counts->count, pd_census_key(pid, 0));
	return at < counts->count && pid_of(counts->items[at].key) == pid ? &counts->items[at]
									  : NULL;
}

/** Empty if no record names the thread in that process. */
static struct pd_bytes last_name(const struct pd_tasks *tasks, int32_t pid, int32_t tid)
{
	const struct pd_thread *thread = pd_thread_at(tasks, tid, PD_LAST_EPOCH);
	/* The tid may have passed to another process since. */
	while (thread && thread->process->pid != pid) {
		const struct pd_thread *earlier = pd_thread_at(tasks, tid, thread->since - 1);
		thread = thread->since && earlier != thread ? earlier : NULL;
	}
	size_t name = thread ? pd_comm_at(thread, PD_LAST_EPOCH) : PD_NO_NAME;
	if (name != PD_NO_NAME)
		return tasks->comms.list.items[name];
	return pd_bytes_of(tid == 0 ? "swapper" : "");
}

static bool render_comm(struct pd_chunk *chunk)
{
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, chunk->job);
	if (!tasks)
		return false;
	int32_t pid = pid_of(chunk->argument);
	struct pd_bytes name = last_name(tasks, pid, pid);
	if (name.size)
		pd_out_escaped(chunk->out, name, "");
	else
		pd_out_printf(chunk->out, ":%" PRId32, pid);
	pd_out_char(chunk->out, '\n');
	return true;
}

static bool render_threads(struct pd_chunk *chunk)
{
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, chunk->job);
	const struct pd_census *census = tasks ? pd_census_of(chunk->capture, chunk->job) : NULL;
	if (!census)
		return false;
	int32_t pid = pid_of(chunk->argument);
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LOGFMT);
	const struct pd_map_entry *thread = NULL;
	while ((thread = next_count(&census->tables[PD_COUNT_THREADS], pid, thread))) {
		struct pd_bytes name = last_name(tasks, pid, (int32_t)thread->key);
		pd_begin_line(&sink);
		pd_put_int(&sink, "tid", (int32_t)thread->key);
		pd_put_uint(&sink, "samples", thread->value);
		if (name.size)
			pd_put_text(&sink, "comm", name);
		pd_end_line(&sink);
	}
	return true;
}

static void put_mapping(struct pd_out *out, const struct pd_tasks *tasks,
			const struct pd_location *part)
{
	const struct pd_region *region = part->region;
	const struct pd_mapped_file *file = &tasks->files.items[region->file];
	/* The kernel gives perf an address as the offset of memory that is no file. */
	uint64_t offset = file->kind == PD_MAPPED_ANONYMOUS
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
static struct pd_location stretch_from(const struct pd_process *process, uint64_t address)
{
	struct pd_location part = pd_locate(process, address, PD_LAST_EPOCH);
	part.first_address = address;
	while (part.last_address != UINT64_MAX) {
		struct pd_location next = pd_locate(process, part.last_address + 1, PD_LAST_EPOCH);
		if (next.region != part.region)
			break;
		part.last_address = next.last_address;
	}
	return part;
}

static bool render_maps(struct pd_chunk *chunk)
{
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, chunk->job);
	if (!tasks)
		return false;
	const struct pd_process *process =
		pd_process_at(tasks, pid_of(chunk->argument), PD_LAST_EPOCH);
	if (!process)
		return true;
	/* An exec unmaps everything, also in the children that are forked after it. */
	pd_epoch exec = process->last_exec;
	for (const struct pd_process *child = process; !exec && child->parent;
	     child = child->parent)
		exec = child->parent->last_exec < child->since ? child->parent->last_exec : 0;
	struct pd_location part = { .last_address = UINT64_MAX };
	do {
		part = stretch_from(process, part.last_address + 1);
		if (part.region && part.region->since >= exec)
			put_mapping(chunk->out, tasks, &part);
	} while (part.last_address != UINT64_MAX);
	return true;
}

static bool offer_folded(struct pd_listing *listing)
{
	const struct pd_names *names = pd_event_file_names(listing->capture, listing->job);
	const struct pd_census *census =
		names ? pd_census_of(listing->capture, listing->job) : NULL;
	if (!census)
		return false;
	int32_t pid = pid_of(listing->argument);
	const struct pd_map_entry *count = NULL;
	while ((count = next_count(&census->tables[PD_COUNT_PROCESSES], pid, count))) {
		uint32_t event = (uint32_t)count->key;
		if (event < names->list.count &&
		    !pd_offerf(listing, pd_process_group(pid, event), "%s.folded",
			       (const char *)names->list.items[event].data))
			return false;
	}
	return true;
}

static const struct pd_row process_rows[] = {
	{ "comm", render_comm },
	{ "threads", render_threads },
	{ "maps", render_maps },
	{ .render = pd_render_process_folded,
	  .offer = offer_folded,
	  .flags = PD_CHUNKED | PD_LIMITED },
	{ 0 },
};

static bool offer_pid(struct pd_listing *listing, int32_t pid)
{
	return pd_offerf(listing, pd_census_key(pid, 0), "%" PRId32, pid);
}

/** A process that only samples name takes a pass over them to find. */
static bool offer_wanted_pid(struct pd_listing *listing)
{
	char *end;
	long long number = strtoll(listing->wanted, &end, 10);
	if (*end || number < INT32_MIN || number > INT32_MAX)
		return true;
	int32_t pid = (int32_t)number;
	const struct pd_tasks *tasks = pd_tasks_of(listing->capture, listing->job);
	if (!tasks)
		return false;
	const struct pd_thread *leader = pd_thread_at(tasks, pid, PD_LAST_EPOCH);
	if (leader && leader->process->pid == pid)
		return offer_pid(listing, pid);
	const struct pd_census *census = pd_census_of(listing->capture, listing->job);
	return census && (!next_count(&census->tables[PD_COUNT_THREADS], pid, NULL) ||
			  offer_pid(listing, pid));
}

static bool offer_pids(struct pd_listing *listing)
{
	if (listing->wanted)
		return offer_wanted_pid(listing);
	const struct pd_census *census = pd_census_of(listing->capture, listing->job);
	if (!census)
		return false;
	const pd_counts *threads = &census->tables[PD_COUNT_THREADS];
	for (size_t i = 0; i < threads->count && !listing->done; i++) {
		int32_t pid = pid_of(threads->items[i].key);
		if ((i == 0 || pid != pid_of(threads->items[i - 1].key)) &&
		    !offer_pid(listing, pid))
			return false;
	}
	return true;
}

const struct pd_row pd_processes_rows[] = {
	{ .rows = process_rows, .offer = offer_pids },
	{ 0 },
};

bool pd_offer_processes(struct pd_listing *listing)
{
	return pd_offer_with_types(listing, pd_type_bit(PD_RECORD_SAMPLE) |
						    pd_type_bit(PD_RECORD_COMM) |
						    pd_type_bit(PD_RECORD_FORK));
}
