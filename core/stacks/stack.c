/* Whose a sample is, and what it weighs. */
#include <stdio.h>

#include "format/records/sample_inline.h"
#include "stacks/depot.h"

static bool name_thread(struct pd_frame_cache *cache, struct pd_known_thread *known,
			struct pd_error *err)
{
	char room[16];
	struct pd_bytes name = { 0 };
	if (known->name != PD_NO_NAME)
		name = cache->tasks->comms.list.items[known->name];
	bool recorded = name.size;
	if (!recorded) {
		snprintf(room, sizeof(room), ":%" PRId32, known->tid);
		name = pd_bytes_of(known->tid ? room : "swapper");
	}
	known->comm = pd_label_for(cache->labels, name, err);
	bool escaped = recorded && known->comm && known->comm->size != name.size;
	known->raw_comm = escaped ? name : (struct pd_bytes){ 0 };
	return known->comm;
}

bool pd_learn_thread(struct pd_stack_walker *walker, struct pd_known_thread *known, int32_t pid,
		     int32_t tid, struct pd_error *err)
{
	const struct pd_tasks *tasks = walker->stack.cache.tasks;
	pd_epoch epoch = walker->era.epoch;
	const struct pd_thread *thread = pd_thread_at(tasks, tid, epoch);
	size_t name = thread ? pd_comm_at(thread, epoch) : PD_NO_NAME;
	bool same_name = known->comm && known->tid == tid && known->name == name;
	known->pid = pid;
	known->tid = tid;
	known->epoch = epoch;
	known->name = name;
	known->process = pd_process_at(tasks, pid, epoch);
	if (!same_name && !name_thread(&walker->stack.cache, known, err))
		return false;
	struct pd_salt salt = pd_salt_from(known->process ? (void *)known->process : walker);
	known->print =
		pd_hash_pair((uint64_t)epoch << 32 | known->comm->number, (uint32_t)pid, &salt);
	return true;
}

static bool share_by_readings(struct pd_stack_walker *walker, uint64_t record_number,
			      struct pd_error *err)
{
	struct pd_stack *stack = &walker->stack;
	const struct pd_counters *counters = &stack->sample.read;
	const uint64_t *rises = pd_rises_of(walker->depot->readings, record_number, counters->count,
					    &walker->page, err);
	for (size_t i = 0; rises && i < counters->count; i++) {
		uint64_t id = pd_word(counters->ids, i * counters->stride);
		struct pd_share share = {
			pd_event_by_id(&walker->depot->capture->events, id, record_number), rises[i]
		};
		/* The first counter is the sample's own, even in a capture that lists no IDs. */
		if (!share.event && i == 0)
			share.event = stack->sample.who.event;
		if (share.event && share.weight && !pd_push(&stack->shares, share, err))
			return false;
	}
	return rises;
}

bool pd_read_stack(struct pd_stack *stack, const struct pd_record *record, struct pd_job *job)
{
	struct pd_stack_walker *walker = (struct pd_stack_walker *)stack;
	const struct pd_sample *sample = &stack->sample;
	/* `problems` reports it. Zeroing all of it would show in a profile. */
	struct pd_error damage;
	damage.cause = PD_OK;
	pd_read_sample_inline(&walker->depot->capture->events, record, &stack->sample, &damage);
	const struct pd_known_thread *thread =
		sample->who.event ? pd_thread_of(walker, sample, record->number, &job->error)
				  : NULL;
	if (!thread)
		return false;
	stack->mode = pd_record_mode(record);
	stack->pid = thread->pid;
	stack->tid = thread->tid;
	stack->comm = thread->comm;
	stack->raw_comm = thread->raw_comm;
	stack->shares.count = 0;
	stack->frames.count = 0;
	walker->process = thread->process;
	walker->has_room = false;
	walker->ip_frame = NULL;
	if (pd_sample_has_readings(sample))
		return share_by_readings(walker, record->number, &job->error) &&
		       stack->shares.count;
	struct pd_share whole = { sample->who.event, pd_sample_period(sample) };
	return pd_push(&stack->shares, whole, &job->error);
}
