/* processes/PID/. If a pid was used again, its name and maps are those of its last life. */
#include "base/sink.h"
#include "base/sort.h"
#include "profile/sample_counts.h"
#include "view/event_names.h"
#include "view/profile/names.h"
#include "view/profile/profile.h"
#include "view/profile/views.h"

static int32_t pid_of(uint64_t key)
{
	return (int32_t)(key >> 32);
}

/** The first of a process's counts, or the one after a given one; NULL at the end. */
static const struct pd_map_entry *next_count(const pd_counts *counts, int32_t pid,
					     const struct pd_map_entry *count)
{
	size_t at =
		count ? (size_t)(count - counts->items) + 1
		      : pd_first_pair_from(counts->items, counts->count, pd_process_group(pid, 0));
	return at < counts->count && pid_of(counts->items[at].key) == pid ? &counts->items[at]
									  : NULL;
}

static bool render_comm(struct pd_chunk *chunk)
{
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, chunk->job);
	if (!tasks)
		return false;
	int32_t pid = pid_of(chunk->argument);
	pd_out_last_comm(chunk->out, tasks, pid, pid);
	pd_out_char(chunk->out, '\n');
	return true;
}

static bool render_threads(struct pd_chunk *chunk)
{
	const struct pd_tasks *tasks = pd_tasks_of(chunk->capture, chunk->job);
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		tasks ? pd_sample_counts_of(chunk->query, chunk->job) : NULL;
	if (!counts)
		return false;
	int32_t pid = pid_of(chunk->argument);
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LOGFMT);
	const pd_counts *threads = &counts->threads;
	size_t first =
		pd_first_pair_from(threads->items, threads->count, pd_process_group(pid, 0)) +
		chunk->number * PD_NAMES_PER_CHUNK;
	size_t end = PD_MIN(first + PD_NAMES_PER_CHUNK, threads->count);
	chunk->past_end = first >= end || pid_of(threads->items[first].key) != pid;
	for (size_t i = first; i < end && pid_of(threads->items[i].key) == pid; i++) {
		const struct pd_map_entry *thread = &threads->items[i];
		struct pd_bytes name = pd_last_comm(tasks, pid, (int32_t)thread->key);
		pd_begin_line(&sink);
		pd_put_int(&sink, "tid", (int32_t)thread->key);
		pd_put_uint(&sink, "samples", thread->value);
		if (name.size)
			pd_put_text(&sink, "comm", name);
		pd_end_line(&sink);
	}
	return true;
}

static bool offer_folded(struct pd_listing *listing)
{
	const struct pd_names *names = pd_event_file_names(listing->capture, listing->job);
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		names ? pd_sample_counts_of(listing->query, listing->job) : NULL;
	if (!counts)
		return false;
	int32_t pid = pid_of(listing->argument);
	const struct pd_map_entry *count = NULL;
	while ((count = next_count(&counts->processes, pid, count))) {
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
	{ "threads", render_threads, .flags = PD_CHUNKED },
	{ "maps", pd_render_maps, .flags = PD_CHUNKED },
	{ .render = pd_render_process_folded,
	  .offer = offer_folded,
	  .flags = PD_CHUNKED | PD_LIMITED },
	{ 0 },
};

static bool offer_pid(struct pd_listing *listing, int32_t pid)
{
	return pd_offerf(listing, pd_process_group(pid, 0), "%" PRId32, pid);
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
	if (leader && leader->process->pid == pid && !listing->query->filter)
		return offer_pid(listing, pid);
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		pd_sample_counts_of(listing->query, listing->job);
	return counts && (!next_count(&counts->threads, pid, NULL) || offer_pid(listing, pid));
}

static bool offer_pids(struct pd_listing *listing)
{
	if (listing->wanted)
		return offer_wanted_pid(listing);
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		pd_sample_counts_of(listing->query, listing->job);
	if (!counts)
		return false;
	const pd_counts *threads = &counts->threads;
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
	uint64_t types = pd_type_bit(PD_RECORD_SAMPLE) | pd_type_bit(PD_RECORD_COMM) |
			 pd_type_bit(PD_RECORD_FORK);
	bool found;
	if (!pd_index_find_types(listing->capture, types, &found, listing->job))
		return false;
	/* Mappings may name processes too, or be only the kernel's. */
	const struct pd_tasks *tasks = found ? NULL : pd_tasks_of(listing->capture, listing->job);
	if (!found && !tasks)
		return false;
	return (!found && !tasks->processes.count) || pd_offer(listing, NULL, listing->argument);
}
