/* The start of a capture in pipe form and the host's byte order, with one event. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum {
	HEADER_ATTR = 64
};

struct pipe_head {
	uint64_t magic, header_size;
	struct perf_event_header attr_header;
	struct perf_event_attr attr;
};

static inline struct pipe_head pipe_head(uint64_t sample_type)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_type = sample_type };
	return (struct pipe_head){
		0x32454c4946524550, 16, { HEADER_ATTR, 0, 8 + sizeof(attr) }, attr
	};
}
