/*
 * A profile: the distinct stacks of a query's observations, sorted, each with its weight. One scan
 * serves all events. Memory stays bounded even if no stack comes twice.
 */
#pragma once

#include "base/spool.h"
#include "profile/observer.h"
#include "profile/result_cache.h"

/** What the numbers in a stack are. */
enum pd_detail {
	PD_NO_FRAMES,
	PD_BY_NAME,	/* Of pd_names. */
	PD_BY_FUNCTION, /* Each is a pd_frame's key: see pd_frame_function(). */
	PD_BY_LOCATION, /* Of pd_locations, so an inlined function has no number of its own. */
};

/** What tells two observations apart, beside their event. Its address is its identity. */
struct pd_breakdown {
	enum pd_detail detail;
	bool only_ip; /* In place of the stack; with PD_BY_LOCATION. */
	bool by_comm;
	bool by_process;     /* Each process has groups of its own. */
	bool ignores_events; /* There is one group, 0, in which each observation counts once. */
	/* Optional: any further number. `parameter` is from the next function, or 0. */
	uint64_t (*label)(struct pd_observer *observer, uint64_t parameter, struct pd_job *job);
	uint64_t (*parameter)(const struct pd_query *query); /* The index is finished by then. */
	bool label_needs_symbols;
};

/* Those that several views share. Each tells thread names apart. */
extern const struct pd_breakdown pd_stacks_by_name;
extern const struct pd_breakdown pd_stacks_by_function;
extern const struct pd_breakdown pd_stacks_by_location; /* With a pd_thread_label(). */

static inline uint64_t pd_thread_label(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
}

uint64_t pd_label_by_thread(struct pd_observer *observer, uint64_t parameter, struct pd_job *job);

/** The number of the function at the ip that was not inlined. It needs symbols. */
uint64_t pd_label_by_ip_function(struct pd_observer *observer, uint64_t parameter,
				 struct pd_job *job);

/** A group is an attr number, or with `by_process` this. */
static inline uint64_t pd_process_group(int32_t pid, size_t event)
{
	return (uint64_t)(uint32_t)pid << 32 | event;
}

struct pd_stack {
	uint64_t weight;
	uint64_t samples;
	uint64_t group;
	uint64_t label;
	uint32_t comm; /* A pd_name's number, with `by_comm`. */
	uint32_t depth;
	uint32_t frames[]; /* Outermost first. */
};

struct pd_group_totals {
	uint64_t weight;
	uint64_t samples;
};

/** How many of a group's samples have a stack that stops short, for each cause. */
struct pd_stack_ends {
	uint64_t samples[PD_STACK_END_COUNT];
};

typedef PD_MAP(struct pd_stack_ends) pd_stack_ends_by_group;

/** Stacks of one group that can be read on their own. By name, they are about 256 KB of text. */
struct pd_profile_page {
	uint64_t group;
	uint64_t restart; /* Where decoding must begin. */
	uint64_t start;
	uint64_t end;
	struct pd_group_totals so_far; /* Of the group, up to the page's end. */
};

struct pd_profile {
	const struct pd_breakdown *breakdown;
	const struct pd_catalog *catalog;
	uint64_t parameter;
	/* By group, label, thread name, and then frame by frame. See stack_store.h. */
	struct pd_spool stacks;
	PD_VECTOR(struct pd_profile_page) pages;
	pd_stack_ends_by_group ends;
};

/** Takes a pass, unless the result is cached. Release it with pd_release(). NULL on failure. */
const struct pd_profile *pd_profile_of(const struct pd_query *query,
				       const struct pd_breakdown *breakdown, struct pd_job *job);

struct pd_group_totals pd_totals_of(const struct pd_profile *profile, uint64_t group);
struct pd_stack_ends pd_stack_ends_of(const struct pd_profile *profile, uint64_t group);
size_t pd_page_count(const struct pd_profile *profile, uint64_t group);

PD_INLINE const struct pd_function *pd_frame_function(const struct pd_catalog *catalog,
						      uint32_t key)
{
	return pd_function_at(catalog, key >> 1);
}

PD_INLINE bool pd_frame_is_inlined(uint32_t key)
{
	return key & 1;
}

/** Reads stacks in order. Deinit it before the profile is released. */
struct pd_stack_cursor {
	/* How many frames the stack starts with as the one before did; 0 if anything else differs.
	 */
	uint32_t shared;
	/* Its own: */
	const struct pd_source *source;
	uint64_t next;
	uint64_t start;
	uint64_t end;
	pd_buffer bytes;
	size_t at;	 /* Of `next`, in the bytes. */
	pd_buffer stack; /* A pd_stack. */
};

#define PD_ALL_GROUPS UINT64_MAX

struct pd_stack_cursor pd_stacks_of(const struct pd_profile *profile, uint64_t group);

/** Past the group's last page, there are none. */
struct pd_stack_cursor pd_stacks_of_page(const struct pd_profile *profile, uint64_t group,
					 size_t page);

/** Valid until the next call. NULL at the end, and on failure. */
const struct pd_stack *pd_next_stack(struct pd_stack_cursor *cursor, struct pd_job *job);

void pd_stack_cursor_deinit(struct pd_stack_cursor *cursor);

#define PD_AUTO_CURSOR PD_CLEANUP(pd_stack_cursor_deinit)
