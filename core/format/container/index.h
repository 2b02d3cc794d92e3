/*
 * One pass cuts the records into blocks and notes what each holds. No thread is set aside for it:
 * whoever needs the next block makes it, so the pass goes only as far as readers have asked.
 * Whoever needs many of them has the other cores prescan what lies ahead.
 */
#pragma once

#include "base/gate.h"
#include "base/map.h"
#include "format/container/spill.h"
#include "format/container/stream.h"

/* The fuzzers' build sets a small one, so that small inputs have many blocks. */
#ifndef PD_BLOCK_SIZE
#define PD_BLOCK_SIZE (256 << 10)
#endif

enum {
	PD_MAX_RECORD_TYPES = 1024
};

struct pd_block {
	struct pd_extent extent; /* Without the last record's payload. */
	uint64_t first_record;
	uint64_t time_before; /* Of the last record before it in its file that has one. */
	uint64_t first_time;  /* Of its samples; above last_time if none has a time. */
	uint64_t last_time;
	uint64_t types;	 /* pd_type_bit() of each record. */
	uint64_t events; /* Bit (index % 64) of each sample's event. */
	uint32_t records;
	uint32_t part;
	bool spilled; /* The extent is in the temporary file. */
};

struct pd_type_count {
	uint32_t type;
	uint32_t first_part;
	uint64_t first_offset;
	uint64_t count;
};

/** Read it only after pd_index_finish(). */
struct pd_totals {
	uint64_t records;
	uint64_t packed_records;
	uint64_t first_time; /* Of samples; above last_time if none has a time. */
	uint64_t last_time;
	uint64_t modes; /* Of samples: the bit of each pd_mode. */
	uint64_t lost_records;
	uint64_t lost_samples;
	uint64_t throttles;
	PD_VECTOR(struct pd_type_count) types; /* In order of first appearance. */
};

/** Where the whole records of a part that is still being recorded end. */
struct pd_bookmark {
	struct pd_stream stream;
	uint64_t latest_time;
};

struct pd_index {
	pthread_mutex_t mutex; /* For the next three members. */
	PD_VECTOR(struct pd_block) blocks;
	uint64_t types_seen;
	bool finished;

	struct pd_gate gate; /* For the rest: held while a block is made. */
	struct pd_totals totals;
	struct pd_map type_slots;
	struct pd_stream stream;
	uint32_t next_part;
	uint64_t latest_time;
	struct pd_record held; /* Read, but left for the next block. */
	bool holding;
	size_t last_adopted;  /* How many of the last prescans were right. */
	size_t prescan_pause; /* Blocks to go without prescans; it grows while they are wrong. */
	size_t next_prescan;
	struct pd_spill spill;
	struct pd_bookmark *bookmarks; /* For each part, while the capture is being recorded. */
	size_t bookmark_count;
	struct pd_error failure;
};

void pd_index_init(struct pd_index *index);
void pd_index_deinit(struct pd_index *index);

/** Gets a block, indexing up to it if need be. Past the last one, it has no records. */
bool pd_index_block(struct pd_capture *capture, size_t number, struct pd_block *block,
		    struct pd_job *job);

/** Indexes the rest. Then blocks, totals, events, features and problems are all final. */
bool pd_index_finish(struct pd_capture *capture, struct pd_job *job);

/** Indexes until one of the types, a set of pd_type_bit(), is met or the capture ends. */
bool pd_index_find_types(struct pd_capture *capture, uint64_t types, bool *found,
			 struct pd_job *job);

/** The types met so far, without waiting. */
uint64_t pd_index_types_seen(struct pd_index *index);
