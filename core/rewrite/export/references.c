#include "rewrite/export/references.h"

#include "base/cleanup.h"
#include "format/container/reader.h"
#include "profile/scan.h"
#include "rewrite/export/addresses.h"

enum {
	MAX_INHERITED = 1 << 20,
	/* Ancestors without mappings do not count toward PD_MAX_ANCESTORS. */
	MAX_ANCESTORS_VISITED = 16 * PD_MAX_ANCESTORS,
};

/** That a process has samples, or with a region, that they hit it. */
struct hit {
	const struct pd_process *process;
	const struct pd_region *region;
	bool runs_as_forked;
	bool has_dumps;
};

struct reference_worker {
	_Alignas(64) PD_MAP(struct hit) hits;
	struct pd_map cgroups;
	struct pd_time_range times;
	struct pd_address_walker walker;
	struct pd_reader reader;
	struct hit last;
	struct pd_error *err;
};

struct collecting {
	const struct pd_query *query;
	unsigned extras;
	struct reference_worker workers[PD_MAX_THREADS];
};

static void add_hit(struct reference_worker *worker, struct hit hit)
{
	uint64_t key = pd_mix(pd_mix((uintptr_t)hit.process)) + (uintptr_t)hit.region;
	struct hit *known = pd_map_add(&worker->hits, key, worker->err);
	if (known)
		*known = (struct hit){ hit.process, hit.region,
				       hit.runs_as_forked || known->runs_as_forked,
				       hit.has_dumps || known->has_dumps };
}

static uint64_t note_address(void *context, const struct pd_region *region, uint64_t address)
{
	struct reference_worker *worker = context;
	const struct pd_process *process = worker->walker.observer->seen.moment.process;
	if (region && (region != worker->last.region || process != worker->last.process)) {
		worker->last = (struct hit){ process, region };
		add_hit(worker, worker->last);
	}
	return address;
}

/** Whether it may still have what it inherited. Only a process's last exec is known. */
static bool runs_as_forked(const struct pd_process *process, pd_epoch epoch)
{
	return process->last_exec <= process->since || process->last_exec > epoch;
}

static bool note_sample(struct reference_worker *worker, unsigned extras, struct pd_job *job)
{
	const struct pd_observation *seen = &worker->walker.observer->seen;
	const struct pd_process *process = seen->moment.process;
	struct pd_sample sample = seen->sample;
	bool has_dump =
		extras & PD_REFERENCES_DUMPS && sample.has & PD_SAMPLE_STACK_USER && process;
	if (process) {
		bool as_forked = runs_as_forked(process, seen->moment.epoch);
		add_hit(worker, (struct hit){ process, NULL, as_forked, has_dump });
	}
	if (pd_is_real_time(sample.who.time))
		worker->times =
			(struct pd_time_range){ PD_MIN(worker->times.first, sample.who.time),
						PD_MAX(worker->times.last, sample.who.time) };
	if (sample.has & PD_SAMPLE_CGROUP)
		(void)pd_map_add(&worker->cgroups, sample.cgroup, worker->err);
	if (extras & PD_REFERENCES_DATA && sample.has & PD_SAMPLE_ADDR)
		pd_walk_any_address(&worker->walker, sample.addr);
	return (has_dump || pd_walk_addresses(&worker->walker, &sample, job)) &&
	       !pd_failed(worker->err);
}

static bool collect_block(struct pd_step *step)
{
	struct collecting *collecting = step->context;
	const struct pd_query *query = collecting->query;
	struct reference_worker *worker = &collecting->workers[step->worker];
	struct pd_observer **observer = &worker->walker.observer;
	struct pd_job *job = step->job;
	if (!pd_query_needs_block(query, &query->capture->index.blocks.items[step->index]))
		return true;
	worker->err = &job->error;
	*observer = *observer ?: pd_borrow_observer(query->capture, job);
	struct pd_record record;
	bool ok = *observer &&
		  pd_reader_load(&worker->reader, query->capture, step->index, PD_ALL_TYPES, job);
	while (ok && pd_reader_next(&worker->reader, &record, worker->err)) {
		if (record.type == PD_RECORD_SAMPLE && pd_observe_sample(*observer, &record, job) &&
		    pd_query_keeps(query, *observer, job))
			note_sample(worker, collecting->extras, job);
		ok = !pd_failed(worker->err);
	}
	return !pd_failed(worker->err);
}

struct merging {
	struct pd_references *references;
	unsigned extras;
	size_t inherited;
	struct pd_error *err;
};

static bool add_region(struct merging *merging, const struct pd_process *process,
		       const struct pd_region *region)
{
	struct pd_references *references = merging->references;
	const struct pd_process *owner = region->process;
	if (!pd_push(&references->regions, region, merging->err))
		return false;
	if (owner == process || owner == &references->tasks->kernel ||
	    owner == &references->tasks->guest_kernel)
		return true;
	if (++merging->inherited > MAX_INHERITED)
		return pd_fail(merging->err, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "the samples need more inherited mappings than the limit of %d",
			       MAX_INHERITED);
	struct pd_referenced_process *referenced =
		pd_map_add(&references->processes, (uintptr_t)process, merging->err);
	return referenced && pd_push(&referenced->inherited, region, merging->err);
}

/** All that the process has, or without stack dumps only its vdso. */
static bool add_unhit_regions(struct merging *merging, const struct hit *hit)
{
	const struct pd_mapped_file *files = merging->references->tasks->files.items;
	const struct pd_process *owner = hit->process;
	bool goes_on = hit->runs_as_forked;
	pd_epoch until = PD_LAST_EPOCH;
	for (size_t i = 0; owner && i < MAX_ANCESTORS_VISITED; i++) {
		for (size_t j = 0; j < owner->regions.count; j++) {
			const struct pd_region *region = &owner->regions.items[j];
			if (region->since > until)
				break;
			bool is_needed =
				hit->has_dumps || pd_starts_with(files[region->file].name, "[vdso");
			if (is_needed && !add_region(merging, hit->process, region))
				return false;
		}
		until = owner->since;
		owner = goes_on ? owner->parent : NULL;
		goes_on = owner && runs_as_forked(owner, until);
	}
	return true;
}

static bool add_process(struct merging *merging, const struct hit *hit)
{
	struct pd_references *references = merging->references;
	struct pd_referenced_process *referenced =
		pd_map_add(&references->processes, (uintptr_t)hit->process, merging->err);
	if (!referenced ||
	    !pd_map_add(&references->pids, (uint32_t)hit->process->pid, merging->err))
		return false;
	referenced->runs_as_forked = hit->runs_as_forked;
	return !(hit->has_dumps || merging->extras & PD_REFERENCES_VDSO) ||
	       add_unhit_regions(merging, hit);
}

static int compare_regions(const void *left, const void *right)
{
	return PD_ORDER((*(const struct pd_region *const *)left)->since,
			(*(const struct pd_region *const *)right)->since);
}

static void sort_and_merge(pd_region_list *regions)
{
	size_t kept = 0;
	pd_sort(regions, compare_regions);
	pd_each(region, regions) {
		if (kept == 0 || regions->items[kept - 1] != *region)
			regions->items[kept++] = *region;
	}
	regions->count = kept;
}

static bool merge(struct pd_references *references, struct reference_worker *workers,
		  unsigned extras, struct pd_error *err)
{
	workers->err = err;
	for (struct reference_worker *worker = workers; worker < workers + PD_MAX_THREADS;
	     worker++) {
		for (size_t i = 0; worker != workers && i < worker->hits.entries.count; i++)
			add_hit(workers, worker->hits.entries.items[i].value);
		pd_each(cgroup, &worker->cgroups.entries)
			(void)pd_map_add(&references->cgroups, cgroup->key, err);
		references->times.first = PD_MIN(references->times.first, worker->times.first);
		references->times.last = PD_MAX(references->times.last, worker->times.last);
	}
	struct merging merging = { references, extras, .err = err };
	pd_each(entry, &workers->hits.entries) {
		const struct hit *hit = &entry->value;
		if (!(hit->region ? add_region(&merging, hit->process, hit->region)
				  : add_process(&merging, hit)))
			return false;
	}
	sort_and_merge(&references->regions);
	pd_each(process, &references->processes.entries)
		sort_and_merge(&process->value.inherited);
	return !pd_failed(err);
}

bool pd_references_init(struct pd_references *references, const struct pd_query *query,
			unsigned extras, struct pd_job *job)
{
	struct pd_capture *capture = query->capture;
	struct collecting collecting = { query, extras };
	struct reference_worker *end = collecting.workers + PD_MAX_THREADS;
	references->times = (struct pd_time_range){ UINT64_MAX, 0 };
	references->tasks = pd_tasks_of(capture, job);
	for (struct reference_worker *worker = collecting.workers; worker < end; worker++) {
		worker->times = references->times;
		worker->walker = (struct pd_address_walker){ NULL, note_address, worker };
	}
	bool ok = references->tasks &&
		  pd_parallel(&capture->pool, capture->index.blocks.count, collect_block,
			      &collecting, job) &&
		  merge(references, collecting.workers, extras, &job->error);
	for (struct reference_worker *worker = collecting.workers; worker < end; worker++) {
		pd_return_observer(worker->walker.observer);
		pd_address_walker_deinit(&worker->walker);
		pd_reader_deinit(&worker->reader);
		pd_map_deinit(&worker->hits);
		pd_map_deinit(&worker->cgroups);
	}
	return ok;
}

void pd_references_deinit(struct pd_references *references)
{
	pd_each(process, &references->processes.entries)
		free(process->value.inherited.items);
	free(references->regions.items);
	pd_map_deinit(&references->processes);
	pd_map_deinit(&references->pids);
	pd_map_deinit(&references->cgroups);
}
