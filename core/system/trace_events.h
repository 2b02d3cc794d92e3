/* What records say about threads, whichever kind of record or tracepoint they are. */
#pragma once

#include "model/order.h"
#include "trace/formats.h"

#define PD_NO_CPU UINT32_MAX
#define PD_LIFE_TYPES                                                                              \
	(pd_type_bit(PD_RECORD_FORK) | pd_type_bit(PD_RECORD_COMM) | pd_type_bit(PD_RECORD_EXIT))

enum pd_trace_event_kind {
	PD_EVENT_NONE,
	/* The kernel tells of one switch in up to three ways, in this order. */
	PD_EVENT_SCHED_SWITCH,	/* `subject` leaves in the state `value`, for `other`. */
	PD_EVENT_SWITCH_SAMPLE, /* Of the event context-switches. */
	PD_EVENT_SWITCH_OUT,	/* `value` is 1 if it was preempted. */
	PD_EVENT_SWITCH_IN,
	PD_EVENT_WAKEUP,	/* Of `other`. `value` is common_flags. */
	PD_EVENT_SAMPLE,	/* Any other sign that the thread runs. */
	PD_EVENT_SYSCALL_ENTRY, /* `other` is its number. */
	PD_EVENT_SYSCALL_EXIT,	/* `value` is its result. */
	PD_EVENT_FORK,		/* `other` is the parent's pid. */
	PD_EVENT_EXEC,
	PD_EVENT_EXIT,
	PD_EVENT_VDSO, /* `value` is where the process has it. */
	/* A slice lacks some of the thread's events before this; see marks.h. */
	PD_EVENT_SCHEDULE_GAP,
	PD_EVENT_SYSCALL_GAP,
};

static inline bool pd_is_switch_sample(enum pd_trace_event_kind kind)
{
	return kind == PD_EVENT_SCHED_SWITCH || kind == PD_EVENT_SWITCH_SAMPLE;
}

static inline bool pd_is_switch_out(enum pd_trace_event_kind kind)
{
	return pd_is_switch_sample(kind) || kind == PD_EVENT_SWITCH_OUT;
}

enum {
	PD_COMM_SIZE = 16
};

struct pd_trace_event {
	uint64_t time;
	uint64_t record; /* Its number. */
	int64_t value;
	int32_t pid;
	uint32_t cpu;
	int32_t tid;
	/* A tracepoint's fields number threads as the kernel does, outside any PID namespace. */
	int32_t subject;
	int32_t other;
	uint16_t attr;
	uint8_t kind;
	char comm[PD_COMM_SIZE]; /* The subject's, or empty. It may lack a NUL. */
};

/** The tids that were recorded in a PID namespace. Starts zeroed. */
struct pd_namespace_tids {
	PD_MAP(int32_t) by_kernel_tid;
};

PD_INLINE int32_t pd_tid_in_namespace(const struct pd_namespace_tids *tids, int32_t kernel_tid)
{
	const int32_t *tid = pd_map_find(&tids->by_kernel_tid, kernel_tid);
	return tid ? *tid : kernel_tid;
}

/** The thread that an event was recorded in. A dying one has lost its tid, but not its field. */
PD_INLINE int32_t pd_tid_of_event(struct pd_namespace_tids *tids,
				  const struct pd_trace_event *event, struct pd_error *err)
{
	if (event->tid <= 0)
		return pd_tid_in_namespace(tids, event->subject);
	if (event->subject && event->subject != event->tid) {
		int32_t *tid = pd_map_add(&tids->by_kernel_tid, event->subject, err);
		if (tid)
			*tid = event->tid;
	}
	return event->tid;
}

/** How to read the samples of an attr. Any of the fields may be NULL. */
struct pd_event_layout {
	enum pd_trace_event_kind kind;
	const struct pd_trace_format *format;
	const struct pd_trace_field *value, *subject, *other, *comm;
};

struct pd_event_decoder {
	struct pd_capture *capture;
	const struct pd_tracepoints *tracepoints;
	uint64_t types;			 /* Of the records to decode, as pd_type_bit() has them. */
	struct pd_event_layout *layouts; /* By attr; they start as PD_EVENT_NONE. */
};

/** Finishes the index. A slice's marks are decoded whatever the types are. */
bool pd_event_decoder_init(struct pd_event_decoder *decoder, struct pd_capture *capture,
			   uint64_t types, struct pd_job *job);
void pd_event_decoder_deinit(struct pd_event_decoder *decoder);

/** Whether the event has samples, and they say who and when. */
static inline bool pd_has_timed_samples(const struct pd_event *event)
{
	const uint64_t needed = PD_SAMPLE_TID | PD_SAMPLE_TIME;
	return event->samples && (event->attr.sample_type & needed) == needed;
}

/** The format of an attr that has such samples with their payloads; otherwise NULL. */
const struct pd_trace_format *pd_usable_format(const struct pd_event_decoder *decoder, size_t attr);

/** NULL unless the format has a number of that name. */
const struct pd_trace_field *pd_find_number(const struct pd_trace_format *format, const char *name);

/** Whether only some of the event's occurrences were asked for, as by `perf record -F`. */
static inline bool pd_is_sampled(const struct pd_event *event)
{
	return event->attr.flags & PD_ATTR_FREQ ||
	       (event->attr.sample_period > 1 && !(event->attr.sample_type & PD_SAMPLE_PERIOD));
}

/** Leaves out the samples that have no layout. */
struct pd_selection pd_decoded_records(const struct pd_event_decoder *decoder);

/** False if the record says nothing that was asked for. */
bool pd_decode_event(const struct pd_event_decoder *decoder, const struct pd_record *record,
		     struct pd_trace_event *event);

/** Whether an attr is a tracepoint whose own name starts so. This reads no samples. */
bool pd_find_tracepoint(struct pd_capture *capture, const char *prefix, bool *found,
			struct pd_job *job);
