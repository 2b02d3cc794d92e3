/* What stack.h hides: the caches behind each stack, and the depot that lends them out. */
#pragma once

#include "stacks/chains.h"
#include "stacks/readings.h"
#include "stacks/row_hash.h"
#include "stacks/stack.h"

/** A thread as it was at one epoch. */
struct pd_known_thread {
	int32_t pid;
	int32_t tid;
	pd_epoch epoch;
	size_t name; /* In pd_tasks.comms. */
	const struct pd_process *process;
	const struct pd_label *comm; /* NULL in a free slot. */
	struct pd_bytes raw_comm;
	uint64_t print; /* A hash of the epoch, the process and the name. */
};

struct pd_stack_walker {
	struct pd_stack stack; /* First, so that each leads to the other. */
	struct pd_depot *depot;
	struct pd_stack_walker *next_idle;
	const struct pd_process *process;
	struct pd_era era;
	bool has_room;		   /* The cache has room for this sample's frames. */
	struct pd_frame *ip_frame; /* NULL until it has been asked for. */
	struct pd_known_thread *threads;
	size_t thread_mask;
	struct pd_salt salt;
	struct pd_row_key row_key;
	struct pd_readings_page page;
	pd_buffer joined;
};

/** The walkers that nobody has borrowed, and what all of them read. */
struct pd_depot {
	struct pd_capture *capture;
	const struct pd_chains *chains;
	const struct pd_readings *readings;
	bool has_simpleperf_chains;
	pthread_mutex_t mutex;
	struct pd_stack_walker *idle;
	size_t idle_count;
};

/** Brings a slot of walker->threads to a thread at the walker's epoch. */
bool pd_learn_thread(struct pd_stack_walker *walker, struct pd_known_thread *known, int32_t pid,
		     int32_t tid, struct pd_error *err);

/** Moves the walker to a sample's epoch, and finds its thread there. NULL on failure. */
PD_INLINE const struct pd_known_thread *pd_thread_of(struct pd_stack_walker *walker,
						     const struct pd_sample *sample,
						     uint64_t record_number, struct pd_error *err)
{
	if (sample->who.time - walker->era.first_time >= walker->era.duration)
		walker->era = pd_era_of(walker->stack.cache.tasks, sample->who.time, record_number);
	int32_t pid = sample->has & PD_SAMPLE_TID ? sample->who.pid : -1;
	int32_t tid = sample->has & PD_SAMPLE_TID ? sample->who.tid : -1;
	struct pd_known_thread *known = &walker->threads[(uint32_t)tid & walker->thread_mask];
	if (known->tid == tid && known->pid == pid && known->epoch == walker->era.epoch &&
	    known->comm)
		return known;
	return pd_learn_thread(walker, known, pid, tid, err) ? known : NULL;
}

/** Whether the user part of a chain is in a later record. A cookie then ends the chain. */
PD_INLINE bool pd_is_deferred(struct pd_words chain)
{
	return chain.count >= 2 && pd_word(chain, chain.count - 2) == PD_CONTEXT_USER_DEFERRED;
}
