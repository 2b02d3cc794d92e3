/* The capture's tracepoint formats, laid out once for decoding. */
#pragma once

#include "trace/field.h"
#include "trace/payload.h"
#include "trace/print/program.h"

enum {
	PD_MAX_TRACE_FIELDS = 512
};

/** What the name of an EventHeader tracepoint says. */
struct pd_provider {
	struct pd_bytes name;
	uint64_t keyword;
	struct pd_bytes options;
};

struct pd_trace_format {
	struct pd_bytes text;
	uint64_t offset; /* Of the text, in the capture. */
	bool big_endian;
	PD_VECTOR(struct pd_trace_field) fields;
	size_t common_count;  /* They come first. */
	size_t fixed_size;    /* Of a payload, without what dynamic fields and tails add. */
	size_t keys_size;     /* Of all keys together, in the longest style. */
	struct pd_bytes name; /* Without its system. */
	struct pd_print_program print;
	bool is_eventheader;
	struct pd_provider provider;
	struct pd_error problem; /* If it has failed, some fields are missing. */
};

struct pd_tracepoints {
	struct pd_capture *capture;
	uint32_t long_size;		 /* The kernel's. */
	PD_MAP(struct pd_bytes) strings; /* The kernel's constant ones, by address. */
	PD_VECTOR(struct pd_trace_format) formats;
	struct pd_map by_id;
	struct pd_arena arena;
};

/** NULL if the format has none of that name. */
const struct pd_trace_field *pd_find_field(const struct pd_trace_format *format, const char *name);

/** NULL unless the event is a tracepoint, and the capture has its format. */
static inline const struct pd_trace_format *
pd_trace_format_of(const struct pd_tracepoints *tracepoints, const struct pd_event *event)
{
	if (!event || event->attr.type != PD_TYPE_TRACEPOINT)
		return NULL;
	const uint64_t *index = pd_map_find(&tracepoints->by_id, event->attr.config);
	return index ? &tracepoints->formats.items[*index] : NULL;
}

/**
 * Gives each tracepoint that has no name its format's, as SYSTEM:NAME. Call it while the capture
 * opens. It reads nothing unless there is such an event, and parses no fields.
 */
bool pd_name_tracepoints(struct pd_capture *capture, struct pd_error *err);
