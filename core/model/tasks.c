#include "model/tasks.h"

#include "base/search.h"
#include "format/analysis.h"
#include "model/moved_text.h"
#include "model/region_index.h"
#include "model/task_changes.h"

struct moment {
	uint64_t time;
	uint64_t record_number;
};

struct pd_task_lookup {
	bool timed;
	size_t epochs;
	struct moment *moments; /* Of each change, in the order that they take effect. */
	/* In file order; `time` holds the latest epoch that any change up to there begins. */
	struct moment *in_file;
	/* By key_of(). While building, the place of the latest life; then of the first. */
	struct pd_map by_pid;
	struct pd_map by_tid;
	struct pd_names file_keys;
	struct pd_arena arena;
};

/** A guest's pids and tids are not the host's. */
static int64_t key_of(bool in_guest, int32_t number)
{
	return number + (in_guest ? INT64_C(1) << 32 : 0);
}

static int64_t key_of_process(const struct pd_process *process)
{
	return key_of(process->is_guest, process->pid);
}

static int64_t key_of_thread(const struct pd_thread *thread)
{
	return key_of(thread->process->is_guest, thread->tid);
}

static struct pd_process *add_process(struct pd_tasks *tasks, const struct pd_change *change,
				      pd_epoch epoch, struct pd_error *err)
{
	struct pd_process *process =
		pd_arena_allocate(&tasks->lookup->arena, sizeof(*process), err);
	uint64_t *place =
		pd_map_add(&tasks->lookup->by_pid, key_of(change->in_guest, change->pid), err);
	if (!process || !place || !pd_push(&tasks->processes, process, err))
		return NULL;
	*place = tasks->processes.count - 1;
	*process = (struct pd_process){ change->pid, epoch, -1, .is_guest = change->in_guest };
	return process;
}

static struct pd_thread *add_thread(struct pd_tasks *tasks, struct pd_process *process, int32_t tid,
				    pd_epoch epoch, struct pd_error *err)
{
	if (!process)
		return NULL;
	struct pd_thread *thread = pd_arena_allocate(&tasks->lookup->arena, sizeof(*thread), err);
	uint64_t *place = pd_map_add(&tasks->lookup->by_tid, key_of(process->is_guest, tid), err);
	if (!thread || !place || !pd_push(&tasks->threads, thread, err))
		return NULL;
	*place = tasks->threads.count - 1;
	*thread = (struct pd_thread){ .tid = tid, .since = epoch, .process = process };
	return thread;
}

static struct pd_process *latest_process(const struct pd_tasks *tasks, bool in_guest, int32_t pid)
{
	const uint64_t *place = pd_map_find(&tasks->lookup->by_pid, key_of(in_guest, pid));
	return place ? tasks->processes.items[*place] : NULL;
}

static struct pd_thread *latest_thread(const struct pd_tasks *tasks, bool in_guest, int32_t tid)
{
	const uint64_t *place = pd_map_find(&tasks->lookup->by_tid, key_of(in_guest, tid));
	return place ? tasks->threads.items[*place] : NULL;
}

/** The thread that a record names. Any record may be the first to name it. */
static struct pd_thread *thread_of(struct pd_tasks *tasks, const struct pd_change *change,
				   pd_epoch epoch, struct pd_error *err)
{
	struct pd_process *process = latest_process(tasks, change->in_guest, change->pid)
					     ?: add_process(tasks, change, epoch, err);
	struct pd_thread *thread = latest_thread(tasks, change->in_guest, change->tid);
	if (thread && thread->process == process)
		return thread;
	return add_thread(tasks, process, change->tid, epoch, err);
}

static bool apply_fork(struct pd_tasks *tasks, const struct pd_change *change, pd_epoch epoch,
		       struct pd_error *err)
{
	bool in_guest = change->in_guest;
	const struct pd_thread *parent = latest_thread(tasks, in_guest, change->parent_tid);
	struct pd_process *parent_process = latest_process(tasks, in_guest, change->parent_pid);
	struct pd_process *process = latest_process(tasks, in_guest, change->pid);
	bool new_process = change->pid == change->tid && change->pid != change->parent_pid;
	if (new_process || !process)
		process = add_process(tasks, change, epoch, err);
	struct pd_thread *thread = add_thread(tasks, process, change->tid, epoch, err);
	if (!thread)
		return false;
	if (new_process)
		process->ppid = change->parent_pid;
	if (new_process && !change->exec && parent_process) {
		process->parent = parent_process;
		process->last_exec = parent_process->last_exec;
	}
	if (!parent || !parent->comms.count)
		return true;
	struct pd_comm comm = { epoch, parent->comms.items[parent->comms.count - 1].name };
	return pd_push(&thread->comms, comm, err);
}

static bool apply_mapping(struct pd_tasks *tasks, const struct pd_change *change,
			  struct pd_region region, struct pd_error *err)
{
	struct pd_mapped_file *file = &tasks->files.items[region.file];
	file->first_epoch = file->first_epoch ?: region.since;
	file->last_epoch = region.since;
	enum pd_mode mode = file->mode;
	struct pd_process *process = mode == PD_MODE_KERNEL ? &tasks->kernel : &tasks->guest_kernel;
	if (mode != PD_MODE_KERNEL && mode != PD_MODE_GUEST_KERNEL) {
		struct pd_thread *thread = thread_of(tasks, change, region.since, err);
		if (!thread)
			return false;
		process = thread->process;
	}
	region.process = process;
	region.exec = process->last_exec;
	return pd_push(&process->regions, region, err);
}

static bool apply(struct pd_tasks *tasks, const struct pd_changes *changes, pd_epoch epoch,
		  struct pd_error *err)
{
	const struct pd_change *change = &changes->list.items[epoch - 1];
	if (change->type == PD_RECORD_FORK)
		return apply_fork(tasks, change, epoch, err);
	if (change->type == PD_RECORD_MMAP) {
		struct pd_region region = changes->regions.items[change->subject];
		region.since = epoch;
		return apply_mapping(tasks, change, region, err);
	}
	struct pd_thread *thread = thread_of(tasks, change, epoch, err);
	if (!thread)
		return false;
	thread->exited |= change->type == PD_RECORD_EXIT;
	if (change->type != PD_RECORD_COMM)
		return true;
	if (change->exec)
		thread->process->last_exec = epoch;
	struct pd_comm comm = { epoch, change->subject };
	return pd_push(&thread->comms, comm, err);
}

static int compare_changes(const void *left, const void *right)
{
	const struct pd_change *a = left;
	const struct pd_change *b = right;
	return PD_ORDER(a->time, b->time) ?: PD_ORDER(a->sequence, b->sequence);
}

static bool apply_all(struct pd_tasks *tasks, struct pd_changes *changes, struct pd_error *err)
{
	struct pd_task_lookup *lookup = tasks->lookup;
	lookup->timed = changes->timed;
	lookup->epochs = changes->list.count;
	lookup->moments = pd_allocate(lookup->epochs, sizeof(struct moment), err);
	lookup->in_file = pd_allocate(lookup->epochs, sizeof(struct moment), err);
	if (!lookup->moments || !lookup->in_file)
		return false;
	pd_sort(&changes->list, compare_changes);
	for (size_t i = 0; i < lookup->epochs; i++) {
		const struct pd_change *change = &changes->list.items[i];
		lookup->moments[i] = (struct moment){ change->time, change->record_number };
		lookup->in_file[change->sequence] = (struct moment){ i + 1, change->record_number };
		if (!apply(tasks, changes, (pd_epoch)(i + 1), err))
			return false;
	}
	for (size_t i = 1; i < lookup->epochs; i++)
		lookup->in_file[i].time =
			PD_MAX(lookup->in_file[i].time, lookup->in_file[i - 1].time);
	return true;
}

static int compare_processes(const void *left, const void *right)
{
	const struct pd_process *a = *(struct pd_process *const *)left;
	const struct pd_process *b = *(struct pd_process *const *)right;
	return PD_ORDER(key_of_process(a), key_of_process(b)) ?: PD_ORDER(a->since, b->since);
}

static int compare_threads(const void *left, const void *right)
{
	const struct pd_thread *a = *(struct pd_thread *const *)left;
	const struct pd_thread *b = *(struct pd_thread *const *)right;
	return PD_ORDER(key_of_thread(a), key_of_thread(b)) ?: PD_ORDER(a->since, b->since);
}

static void set_place(struct pd_map *places, int64_t key, size_t place)
{
	uint64_t *known = pd_map_find(places, key);
	if (known)
		*known = place;
}

/** Clones make JIT names slower to find, so a child that only starts a program is none. */
static bool is_clone(const struct pd_tasks *tasks, const struct pd_process *process)
{
	const uint64_t longest_spawn = 100 * 1000 * 1000; /* In nanoseconds. */
	uint64_t forked = pd_time_of_epoch(tasks, process->since);
	return process->parent &&
	       (process->last_exec < process->since ||
		pd_time_of_epoch(tasks, process->last_exec) - forked > longest_spawn);
}

static bool prepare_lookups(struct pd_tasks *tasks, struct pd_error *err)
{
	struct pd_task_lookup *lookup = tasks->lookup;
	pd_each(process, &tasks->processes) {
		if (!pd_index_regions(*process, &lookup->arena, err))
			return false;
		pd_trace_moved_text(*process);
		if (is_clone(tasks, *process))
			((struct pd_process *)(*process)->parent)->has_clones = true;
	}
	pd_sort(&tasks->processes, compare_processes);
	pd_sort(&tasks->threads, compare_threads);
	for (size_t i = tasks->processes.count; i-- > 0;) {
		tasks->processes.items[i]->number = (uint32_t)i;
		set_place(&lookup->by_pid, key_of_process(tasks->processes.items[i]), i);
	}
	for (size_t i = tasks->threads.count; i-- > 0;)
		set_place(&lookup->by_tid, key_of_thread(tasks->threads.items[i]), i);
	return pd_index_regions(&tasks->kernel, &lookup->arena, err) &&
	       pd_index_regions(&tasks->guest_kernel, &lookup->arena, err);
}

/** Both parts in one allocation, the public one first. */
struct whole {
	struct pd_tasks tasks;
	struct pd_task_lookup lookup;
};

static void destroy(void *result)
{
	struct pd_tasks *tasks = result;
	pd_each(process, &tasks->processes)
		free((*process)->regions.items);
	pd_each(thread, &tasks->threads)
		free((*thread)->comms.items);
	free(tasks->kernel.regions.items);
	free(tasks->guest_kernel.regions.items);
	free(tasks->processes.items);
	free(tasks->threads.items);
	free(tasks->files.items);
	pd_names_deinit(&tasks->comms);
	free(tasks->lookup->moments);
	free(tasks->lookup->in_file);
	pd_map_deinit(&tasks->lookup->by_pid);
	pd_map_deinit(&tasks->lookup->by_tid);
	pd_names_deinit(&tasks->lookup->file_keys);
	pd_arena_deinit(&tasks->lookup->arena);
	free(tasks);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct whole *whole = pd_allocate(1, sizeof(*whole), &job->error);
	if (!whole)
		return NULL;
	struct pd_tasks *tasks = &whole->tasks;
	tasks->lookup = &whole->lookup;
	tasks->kernel.pid = -1;
	struct pd_changes changes = { 0 };
	bool ok = pd_collect_changes(capture, tasks, &whole->lookup.file_keys, &changes, job) &&
		  apply_all(tasks, &changes, &job->error);
	pd_changes_deinit(&changes);
	if (ok && prepare_lookups(tasks, &job->error))
		return tasks;
	destroy(tasks);
	return NULL;
}

const struct pd_tasks *pd_tasks_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

pd_epoch pd_epoch_of(const struct pd_tasks *tasks, uint64_t time, uint64_t record_number)
{
	const struct pd_task_lookup *lookup = tasks->lookup;
	bool by_time = lookup->timed && time;
	const struct moment *moments = by_time ? lookup->moments : lookup->in_file;
	size_t past = pd_partition_point(i, lookup->epochs,
					 by_time && moments[i].time != time
						 ? moments[i].time < time
						 : moments[i].record_number <= record_number);
	return (pd_epoch)(by_time || past == 0 ? past : moments[past - 1].time);
}

struct pd_era pd_era_of(const struct pd_tasks *tasks, uint64_t time, uint64_t record_number)
{
	const struct pd_task_lookup *lookup = tasks->lookup;
	struct pd_era era = { .epoch = pd_epoch_of(tasks, time, record_number) };
	if (!lookup->timed || !time)
		return era;
	/* At the very time of a change, the place in the file decides. */
	uint64_t after = era.epoch ? lookup->moments[era.epoch - 1].time : 0;
	uint64_t before = era.epoch < lookup->epochs ? lookup->moments[era.epoch].time : UINT64_MAX;
	era.first_time = after + 1;
	era.duration = after < before ? before - after - 1 : 0;
	return era;
}

uint64_t pd_time_of_epoch(const struct pd_tasks *tasks, pd_epoch epoch)
{
	const struct pd_task_lookup *lookup = tasks->lookup;
	return epoch && epoch <= lookup->epochs ? lookup->moments[epoch - 1].time : 0;
}

static const struct pd_thread *find_thread(const struct pd_tasks *tasks, int64_t key,
					   pd_epoch epoch)
{
	const uint64_t *first = pd_map_find(&tasks->lookup->by_tid, key);
	if (!first)
		return NULL;
	struct pd_thread **lives = tasks->threads.items + *first;
	size_t later = tasks->threads.count - *first - 1;
	/* Most numbers have one life, which needs no search. */
	if (!later || lives[1]->tid != lives[0]->tid)
		return lives[0];
	return lives[pd_partition_point(
		i, later, key_of_thread(lives[i + 1]) == key && lives[i + 1]->since <= epoch)];
}

const struct pd_thread *pd_thread_at(const struct pd_tasks *tasks, int32_t tid, pd_epoch epoch)
{
	return find_thread(tasks, key_of(false, tid), epoch);
}

const struct pd_thread *pd_thread_in(const struct pd_tasks *tasks, enum pd_mode mode, int32_t tid,
				     pd_epoch epoch)
{
	const struct pd_thread *guest =
		pd_is_guest(mode) ? find_thread(tasks, key_of(true, tid), epoch) : NULL;
	return guest ?: pd_thread_at(tasks, tid, epoch);
}

const struct pd_process *pd_process_in(const struct pd_tasks *tasks, enum pd_mode mode, int32_t pid,
				       pd_epoch epoch)
{
	int64_t key = key_of(pd_is_guest(mode), pid);
	const uint64_t *first = pd_map_find(&tasks->lookup->by_pid, key);
	if (!first)
		return NULL;
	struct pd_process **lives = tasks->processes.items + *first;
	size_t later = tasks->processes.count - *first - 1;
	if (!later || lives[1]->pid != pid)
		return lives[0];
	return lives[pd_partition_point(
		i, later, key_of_process(lives[i + 1]) == key && lives[i + 1]->since <= epoch)];
}

const struct pd_process *pd_process_at(const struct pd_tasks *tasks, int32_t pid, pd_epoch epoch)
{
	return pd_process_in(tasks, PD_MODE_USER, pid, epoch);
}

size_t pd_comm_at(const struct pd_thread *thread, pd_epoch epoch)
{
	const struct pd_comm *comms = thread->comms.items;
	size_t given = pd_partition_point(i, thread->comms.count, comms[i].since <= epoch);
	return given ? comms[given - 1].name : PD_NO_NAME;
}
