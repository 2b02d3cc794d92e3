/*
 * The tables that Firefox Profiler wants for each thread, spooled in slices. A track is a thread's
 * observations of one event.
 */
#pragma once

#include "base/spool.h"
#include "profile/catalog.h"
#include "profile/query.h"
#include "profile/result_cache.h"

/** A row is a pd_map_entry. */
enum pd_track_table {
	PD_TRACK_SAMPLES, /* The key is a time, and the value a stack's row. */
	/* The key's high half is the caller's row + 1, and the value's low half a frame's row. */
	PD_TRACK_STACKS,
	PD_TRACK_FRAMES,  /* The key is a function's number. */
	PD_TRACK_STRINGS, /* The same rows. */
};

struct pd_track {
	const struct pd_event *event;
	int32_t pid;
	int32_t tid;
	const struct pd_name *comm; /* These two are the last that it had. */
	const struct pd_name *process_name;
	size_t sample_count;
	uint32_t stack_count;
	uint32_t frame_count;
	uint64_t last_time;
	/* While it is built, the rows that are not spooled yet: */
	PD_VECTOR(struct pd_map_entry) samples;
	struct pd_map stacks;
	struct pd_map frames;
};

struct pd_track_slice {
	const struct pd_track *track;
	enum pd_track_table table;
	size_t first_row;
	struct pd_extent extent;
};

struct pd_tracks {
	const struct pd_catalog *catalog;
	PD_VECTOR(struct pd_track *) list;
	struct pd_spool rows;
	PD_VECTOR(struct pd_track_slice) slices; /* By track, table and row. No table is empty. */
	PD_VECTOR(size_t) chunk_ends;		 /* In the slices. */
	bool has_several_events;
	uint64_t interval; /* The usual nanoseconds from one sample of a thread to the next. */
};

/** Takes a pass in time order, unless it is cached. Release it with pd_release(). */
const struct pd_tracks *pd_tracks_of(const struct pd_query *query, struct pd_job *job);
