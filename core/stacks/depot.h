/* What stack.h hides: the caches behind each stack, and the depot that lends them out. */
#pragma once

#include "stacks/chains.h"
#include "stacks/hash.h"
#include "stacks/readings.h"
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
};

struct pd_stack_walker {
	struct pd_stack stack; /* First, so that each leads to the other. */
	struct pd_depot *depot;
	struct pd_stack_walker *next_idle;
	const struct pd_process *process;
	pd_epoch epoch;
	bool has_room;		   /* The cache has room for this sample's frames. */
	struct pd_frame *ip_frame; /* NULL until it has been asked for. */
	struct pd_known_thread *threads;
	size_t thread_mask;
	struct pd_salt salt;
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
