/* Events: an attr each, with the IDs that tie records to it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "format/records/record.h"

enum {
	PD_SAMPLE_IP = 1 << 0,
	PD_SAMPLE_TID = 1 << 1,
	PD_SAMPLE_TIME = 1 << 2,
	PD_SAMPLE_ADDR = 1 << 3,
	PD_SAMPLE_READ = 1 << 4,
	PD_SAMPLE_CALLCHAIN = 1 << 5,
	PD_SAMPLE_ID = 1 << 6,
	PD_SAMPLE_CPU = 1 << 7,
	PD_SAMPLE_PERIOD = 1 << 8,
	PD_SAMPLE_STREAM_ID = 1 << 9,
	PD_SAMPLE_RAW = 1 << 10,
	PD_SAMPLE_BRANCH_STACK = 1 << 11,
	PD_SAMPLE_REGS_USER = 1 << 12,
	PD_SAMPLE_STACK_USER = 1 << 13,
	PD_SAMPLE_WEIGHT = 1 << 14,
	PD_SAMPLE_DATA_SRC = 1 << 15,
	PD_SAMPLE_IDENTIFIER = 1 << 16,
	PD_SAMPLE_TRANSACTION = 1 << 17,
	PD_SAMPLE_REGS_INTR = 1 << 18,
	PD_SAMPLE_PHYS_ADDR = 1 << 19,
	PD_SAMPLE_AUX = 1 << 20,
	PD_SAMPLE_CGROUP = 1 << 21,
	PD_SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	PD_SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	PD_SAMPLE_WEIGHT_STRUCT = 1 << 24,
	/* The fields of fixed size that a sample starts with. */
	PD_SAMPLE_HEAD = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME |
			 PD_SAMPLE_ADDR | PD_SAMPLE_ID | PD_SAMPLE_STREAM_ID | PD_SAMPLE_CPU |
			 PD_SAMPLE_PERIOD,
	PD_SAMPLE_USUAL = PD_SAMPLE_HEAD | PD_SAMPLE_CALLCHAIN | PD_SAMPLE_RAW,
};

enum {
	PD_READ_TIME_ENABLED = 1 << 0,
	PD_READ_TIME_RUNNING = 1 << 1,
	PD_READ_ID = 1 << 2,
	PD_READ_GROUP = 1 << 3,
	PD_READ_LOST = 1 << 4,
	PD_READ_KNOWN = (1 << 5) - 1,
};

enum {
	PD_BRANCH_CALL_STACK = 1 << 11,
	PD_BRANCH_HW_INDEX = 1 << 17,
	PD_BRANCH_COUNTERS = 1 << 19,
};

/* Bits of pd_attr.flags. */
enum {
	PD_ATTR_INHERIT = 1 << 1,
	PD_ATTR_EXCLUDE_USER = 1 << 4,
	PD_ATTR_EXCLUDE_KERNEL = 1 << 5,
	PD_ATTR_EXCLUDE_HV = 1 << 6,
	PD_ATTR_FREQ = 1 << 10,
	PD_ATTR_ENABLE_ON_EXEC = 1 << 12,
	PD_ATTR_WATERMARK = 1 << 14,
	PD_ATTR_SAMPLE_ID_ALL = 1 << 18,
	PD_ATTR_EXCLUDE_CALLCHAIN_USER = 1 << 22,
	PD_ATTR_USE_CLOCKID = 1 << 25,
	PD_ATTR_CONTEXT_SWITCH = 1 << 26,
	PD_ATTR_WRITE_BACKWARD = 1 << 27,
};

/* defer_callchain and defer_output, which an enum has no room for. */
#define PD_ATTR_DEFERS_CHAINS (PD_BIT(38) | PD_BIT(39))

enum pd_event_type {
	PD_TYPE_HARDWARE,
	PD_TYPE_SOFTWARE,
	PD_TYPE_TRACEPOINT,
	PD_TYPE_HW_CACHE,
	PD_TYPE_RAW,
	PD_TYPE_BREAKPOINT,
};

enum {
	PD_FIRST_ATTR_SIZE = 64,
	PD_MAX_EVENTS = 65536,
	PD_CACHED_IDS = 1024,
	PD_MAX_ATTR_BYTES = 64 << 20, /* Of all attrs together. */
	PD_MAX_EVENT_NAME = 1024,     /* Each of its samples' lines repeats it. */
};

/** The fields of a perf_event_attr that reading depends on. Those past its end are 0. */
struct pd_attr {
	struct pd_bytes bytes;
	uint32_t type;
	uint64_t config;
	uint64_t sample_period; /* A frequency, with PD_ATTR_FREQ. */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags; /* One bit each, numbered as on a little-endian machine. */
	unsigned precise_ip;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint16_t sample_max_stack;
};

/** Decodes an attr that has the given space. Its own size counts if that is smaller. */
struct pd_attr pd_attr_decode(struct pd_bytes space, bool big_endian);

/** The attr that starts a HEADER_ATTR record's body, by the size that it states. */
struct pd_bytes pd_read_attr_bytes(struct pd_cursor *cur);

/** A field of an attr, or 0 if the attr ends before it. */
uint64_t pd_attr_field(struct pd_bytes attr, size_t at, size_t size, bool big_endian);

/** The PD_SAMPLE_HEAD fields, a word each, in the order in which a sample has them. */
enum pd_head_field {
	PD_HEAD_IDENTIFIER,
	PD_HEAD_IP,
	PD_HEAD_TID,
	PD_HEAD_TIME,
	PD_HEAD_ADDR,
	PD_HEAD_ID,
	PD_HEAD_STREAM_ID,
	PD_HEAD_CPU,
	PD_HEAD_PERIOD,
	PD_HEAD_FIELDS,
};

extern const struct pd_head_row {
	uint64_t bit;
	const char *name;
} pd_head_rows[PD_HEAD_FIELDS];

struct pd_event {
	size_t index;
	struct pd_attr attr;
	uint64_t offset; /* Of the attr, in the capture. */
	PD_VECTOR(uint64_t) ids;

	struct pd_bytes name; /* Never empty, and followed by a NUL. */
	bool name_is_plain;   /* See pd_is_plain_word(). */
	bool name_is_guessed; /* From the attr, as the capture gives none. */
	bool name_is_cut;     /* At PD_MAX_EVENT_NAME. */
	struct pd_bytes unit;
	bool unit_is_cut;
	double scale; /* 0 if the capture gives none. */

	uint8_t head_at[PD_HEAD_FIELDS]; /* Where each lies in a sample, or 0. */
	uint8_t id_at;			 /* That of PD_HEAD_ID, or else of PD_HEAD_IDENTIFIER. */
	size_t head_end;
	uint32_t identity_fields; /* The PD_HAS_* bits for those. */
	size_t trailer_size;	  /* Of the sample_id that ends its other records. */
	bool branch_counters;	  /* Whether counters follow its branch stacks. */

	uint64_t since; /* The number of the first record that can belong to it. */
	bool settled;	/* Others may be reading it, so nothing above changes any more. */

	/* Counted by the index, and final once that is. */
	uint64_t samples;
	uint64_t lost_samples;
	uint64_t throttles;
};

/*
 * What is known when a capture opens never changes. A pipe or simpleperf can add events and IDs
 * later; those count only for later records, so a record reads the same however far the index is.
 */
struct pd_events {
	struct pd_event **list;
	atomic_size_t count;
	size_t count_at_open;
	bool opened;
	bool revised; /* During the opening, an attr or ID came after records that it may explain.
		       */
	struct pd_map by_id;
	/* A cache of by_id. The kernel counts IDs up, so their low bits seldom collide. */
	struct pd_cached_id {
		uint64_t id;
		struct pd_event *event;
	} by_low_bits[PD_CACHED_IDS];
	pthread_mutex_t late_mutex;
	struct pd_map late_by_id;
	/* The first attr says where every record has its ID; 0 for nowhere. */
	size_t id_at;	    /* From a sample's start. */
	size_t id_from_end; /* From another record's end. */
	size_t attr_bytes;
	struct pd_arena arena;
};

bool pd_events_init(struct pd_events *events, struct pd_error *err);
void pd_events_deinit(struct pd_events *events);

/** Adds an event for a copy of the attr. NULL on failure. */
struct pd_event *pd_events_add(struct pd_events *events, struct pd_bytes attr, bool big_endian,
			       uint64_t since, struct pd_error *err);

/** An ID that is already taken stays with its event. */
bool pd_events_add_id(struct pd_events *events, struct pd_event *event, uint64_t id, uint64_t since,
		      struct pd_error *err);

/* These do nothing if the text is empty or the event is settled. */
bool pd_event_set_name(struct pd_event *event, struct pd_bytes name, struct pd_error *err);
bool pd_event_set_unit(struct pd_event *event, struct pd_bytes unit, struct pd_error *err);

/** Ends the opening of the capture. */
void pd_events_settle(struct pd_events *events);

/** The event that had the ID when the numbered record was written, or NULL. */
struct pd_event *pd_event_by_id(struct pd_events *events, uint64_t id, uint64_t record_number);

/** The event at an index if the numbered record can belong to it, or NULL. */
PD_INLINE struct pd_event *pd_event_for(const struct pd_events *events, size_t index,
					uint64_t record_number)
{
	if (index < events->count_at_open)
		return events->list[index];
	if (index < events->count && events->list[index]->since <= record_number)
		return events->list[index];
	return NULL;
}

/**
 * The event of a sample, or of another kernel record by the ID at its end. NULL if there is no
 * attr. If the ID is unknown this is the first event, as for simpleperf, and *stray is set.
 */
PD_INLINE struct pd_event *pd_event_of(struct pd_events *events, const struct pd_record *record,
				       bool *stray)
{
	struct pd_event *first = pd_event_for(events, 0, record->number);
	*stray = false;
	if (!pd_event_for(events, 1, record->number) || !events->id_at)
		return first;
	size_t size = record->bytes.size;
	size_t at = record->type == PD_RECORD_SAMPLE ? events->id_at : size - events->id_from_end;
	if (at < PD_RECORD_HEADER_SIZE || at > size - 8)
		return first;
	uint64_t id = pd_load(record->bytes.data + at, 8, record->big_endian);
	const struct pd_cached_id *cached = &events->by_low_bits[id % PD_CACHED_IDS];
	if (cached->id == id && cached->event)
		return cached->event;
	struct pd_event *event = pd_event_by_id(events, id, record->number);
	*stray = !event && id != 0;
	return event ?: first;
}

/** A sample's time, without reading the rest. False, with *time left alone, if it has none. */
PD_INLINE bool pd_sample_time(const struct pd_event *event, const struct pd_record *record,
			      uint64_t *time)
{
	size_t at = event ? event->head_at[PD_HEAD_TIME] : 0;
	if (!at || at + 8 > record->bytes.size)
		return false;
	*time = pd_load(record->bytes.data + at, 8, record->big_endian);
	return true;
}

/** perf gives the records that it makes up time 0, and off-CPU samples times near the very end. */
static inline bool pd_is_real_time(uint64_t time)
{
	return time != 0 && time < UINT64_C(0xffffffff00000000);
}
