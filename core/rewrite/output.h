/* Where a rewrite goes: a file that can seek, or memory. What was written can be patched. */
#pragma once

#include "base/source.h"

/** Shared by the files of one save. */
struct pd_progress {
	void (*report)(void *context, uint64_t done, uint64_t total);
	void *context;
	uint64_t done;
	uint64_t total;
};

/** Set the first five members, and leave the rest zero. */
struct pd_output {
	struct pd_job *job;
	int fd;		/* -1 for memory: then `pending` gathers everything. */
	uint64_t start; /* Where in the file the output begins. */
	bool durable;	/* It will be synced, so writing back should begin early. */
	struct pd_progress *progress;

	pd_buffer pending;
	uint64_t written; /* What the file has; `pending` follows it. */
	uint64_t written_back;
	bool copies_by_hand; /* The kernel cannot copy between these files. */
	bool has_pipe;
	int pipe[2];
	/* Short stretches are read through this, so that many edits close together stay cheap. */
	const struct pd_source *window_source;
	uint64_t window_offset;
	pd_buffer window;
};

static inline uint64_t pd_output_size(const struct pd_output *output)
{
	return output->written + output->pending.count;
}

bool pd_output_write(struct pd_output *output, struct pd_bytes bytes);
bool pd_output_copy(struct pd_output *output, const struct pd_source *source,
		    struct pd_extent extent);
bool pd_output_flush(struct pd_output *output);

/** Overwrites what has been written, once it has been flushed. */
bool pd_output_patch(struct pd_output *output, uint64_t offset, struct pd_bytes bytes);

void pd_output_deinit(struct pd_output *output);

static inline struct pd_bytes pd_buffer_bytes(const pd_buffer *buffer)
{
	return (struct pd_bytes){ buffer->items, buffer->count };
}

bool pd_append_zeros(pd_buffer *buffer, size_t count, struct pd_error *err);
bool pd_append_uint(pd_buffer *buffer, size_t size, bool big_endian, uint64_t value,
		    struct pd_error *err);

static inline uint64_t pd_round_up(uint64_t size, uint64_t multiple)
{
	return (size + multiple - 1) / multiple * multiple;
}
