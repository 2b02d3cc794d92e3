/*
 * One thread's view of the observation that it read last, with the caches behind that. What costs
 * more than the observation itself, such as its frames, is found when somebody first asks for it.
 */
#pragma once

#include "profile/query.h"
#include "profile/site_cache.h"
#include "unwind/chain.h"

/** What an observation counts for. A sample that carries counters has one for each. */
struct pd_share {
	const struct pd_event *event;
	uint64_t weight;
};

/** Something that a thread did, such as being sampled or waiting. */
struct pd_observation {
	const struct pd_record *record;
	struct pd_sample sample; /* For its time, CPU and stack. `has` may be 0. */
	enum pd_mode mode;
	PD_VECTOR(struct pd_share) shares;
	/* Set by pd_find_thread(): */
	int32_t pid; /* These two are -1 if the sample does not say. */
	int32_t tid;
	const struct pd_name *comm; /* For a thread with no name, `:TID`. */
	struct pd_moment moment;
};

/** A thread as it was at one epoch. */
struct pd_known_thread {
	int32_t pid;
	int32_t tid;
	pd_epoch epoch;
	bool is_guest;
	size_t comm_number; /* In pd_tasks.comms. */
	const struct pd_process *process;
	const struct pd_name *comm;	    /* NULL in a free slot. */
	const struct pd_name *process_name; /* NULL until it is asked for. */
};

/** A stretch of a source's spool that it loaded last. It is empty when a scan begins. */
struct pd_source_page {
	size_t number;
	pd_buffer bytes;
};

typedef PD_VECTOR(struct pd_frame) pd_frames;

struct pd_borrowed_frames {
	size_t count;
	const struct pd_frame *items;
};

struct pd_observer {
	struct pd_observation seen;
	struct pd_chain chain;		  /* Set by pd_find_chain(). */
	pd_frames callers;		  /* Set by pd_find_sites(). */
	struct pd_borrowed_frames frames; /* Set by pd_find_frames(). */
	bool changes_with_time; /* The same addresses may have other names a moment later. */
	size_t worker;		/* In a scan: below the pool's width, and its own. */

	struct pd_capture *capture;
	const void *source_state;
	struct pd_source_page page;

	/* Its own: */
	enum {
		PD_FOUND_NOTHING,
		PD_FOUND_CHAIN,
		PD_FOUND_SITES,
		PD_FOUND_FRAMES,
	} found;
	bool has_unusual_frames;
	pd_frames expanded;
	struct pd_site_cache cache;
	struct pd_chain_reader chains;
	struct pd_era era;
	struct pd_known_thread *thread;
	struct pd_known_thread *threads;
	size_t thread_mask;
	PD_MAP(uint8_t) matches; /* Whether a filter matches a name. */
	struct pd_object_pool *home;
};

/** Lends an observer, whose caches are warm if it has been used before. NULL on failure. */
struct pd_observer *pd_borrow_observer(struct pd_capture *capture, struct pd_job *job);
void pd_return_observer(struct pd_observer *observer); /* Takes NULL too. */

/* For a caller that keeps things by site, and so needs the same observer again. */
struct pd_observer *pd_observer_create(struct pd_capture *capture, struct pd_job *job);
void pd_observer_destroy(void *object);

/** Whether it is the event that `perf record --off-cpu` adds. */
static inline bool pd_is_perf_off_cpu(const struct pd_event *event)
{
	return pd_starts_with(event->name, "offcpu-time");
}

/** Reads a sample and finds its thread, but gives it no shares. False if it has no event. */
bool pd_observe_sample(struct pd_observer *observer, const struct pd_record *record,
		       struct pd_job *job);

/** The slow part of pd_find_thread(). */
bool pd_learn_thread(struct pd_observer *observer, struct pd_known_thread *known,
		     struct pd_error *err);

/** Begins a new observation, whose record, sample and mode a source has set. */
PD_INLINE bool pd_find_thread(struct pd_observer *observer, struct pd_error *err)
{
	struct pd_observation *seen = &observer->seen;
	const struct pd_identity *who = &seen->sample.who;
	if (who->time - observer->era.first_time >= observer->era.duration)
		observer->era = pd_era_of(observer->cache.tasks, who->time, seen->record->number);
	seen->pid = seen->sample.has & PD_SAMPLE_TID ? who->pid : -1;
	seen->tid = seen->sample.has & PD_SAMPLE_TID ? who->tid : -1;
	struct pd_known_thread *known =
		&observer->threads[(uint32_t)seen->tid & observer->thread_mask];
	if ((known->tid != seen->tid || known->pid != seen->pid ||
	     known->epoch != observer->era.epoch || !known->comm ||
	     known->is_guest != pd_is_guest(seen->mode)) &&
	    !pd_learn_thread(observer, known, err))
		return false;
	seen->comm = known->comm;
	seen->moment =
		(struct pd_moment){ known->process, pd_is_real_time(who->time) ? who->time : 0,
				    known->epoch };
	seen->shares.count = 0;
	observer->thread = known;
	observer->found = PD_FOUND_NOTHING;
	pd_trim_site_cache(&observer->cache);
	return true;
}

/** Whether what is known of them is too much to stay in the processor's cache. */
static inline bool pd_has_many_threads(const struct pd_observer *observer)
{
	return observer->cache.tasks->threads.count > 256;
}

/**
 * Prefetches the cached thread of a record that will be read soon. It assumes the first event's
 * sample layout; a wrong guess only wastes the prefetch.
 */
void pd_prefetch_thread(const struct pd_observer *observer, const struct pd_record *record);

PD_INLINE struct pd_address_space pd_observed_space(const struct pd_observer *observer,
						    enum pd_mode mode)
{
	return pd_space_for(&observer->cache, mode, observer->seen.moment.process,
			    observer->seen.pid);
}

/** -1 if it was not recorded. */
static inline int64_t pd_observed_cpu(const struct pd_observation *seen)
{
	return seen->sample.has & PD_SAMPLE_CPU ? (int64_t)seen->sample.who.cpu : -1;
}

/** What the process's main thread was called at the time. NULL on failure. */
const struct pd_name *pd_observed_process_name(struct pd_observer *observer, struct pd_job *job);

/** Gathers the stack's addresses, and unwinds if need be. */
PD_INLINE bool pd_find_chain(struct pd_observer *observer, struct pd_job *job)
{
	const struct pd_observation *seen = &observer->seen;
	if (observer->found == PD_FOUND_NOTHING &&
	    pd_read_chain(&observer->chains, &seen->sample, seen->mode, &seen->moment,
			  &observer->chain, job))
		observer->found = PD_FOUND_CHAIN;
	return observer->found != PD_FOUND_NOTHING;
}

/** Sets `callers`: a frame for each address, innermost first, and then any `[truncated]`. */
bool pd_find_sites(struct pd_observer *observer, struct pd_job *job);

/** Sets `frames`: those, with inlined functions and without Android's runtime. */
bool pd_find_frames(struct pd_observer *observer, struct pd_job *job);

/**
 * The site of the sample's ip; without an ip, that of address 0 in no mapping. It is valid until
 * the next site is looked up. NULL on failure.
 */
struct pd_site *pd_find_ip_site(struct pd_observer *observer, struct pd_job *job);

PD_INLINE struct pd_site *pd_site_of(const struct pd_observer *observer, struct pd_frame frame)
{
	return &observer->cache.sites.items[frame.site];
}

PD_INLINE const struct pd_function *pd_function_of(const struct pd_observer *observer,
						   struct pd_frame frame)
{
	return pd_function_at(observer->cache.catalog, frame.key >> 1);
}

/** The mode of the addresses after a PD_CONTEXT_* marker. */
enum pd_mode pd_mode_after(uint64_t marker);

/** Weights stop at the largest number rather than wrap. */
PD_INLINE void pd_add_weight(uint64_t *sum, uint64_t weight)
{
	if (__builtin_add_overflow(*sum, weight, sum))
		*sum = UINT64_MAX;
}
