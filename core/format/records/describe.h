/*
 * Each record, attr and feature is described once, to a sink. A description stops at damage, which
 * it leaves in the error: it never shows a value that the file did not hold.
 */
#pragma once

#include "base/run.h"
#include "format/capture.h"
#include "format/records/sample.h"

/* Fixed layouts */

enum pd_show {
	PD_UINT,
	PD_INT,
	PD_HEX,
	PD_LABEL,
	PD_FLAGS,
	PD_RESERVED
};

/** A table of these ends with one that has no name. */
struct pd_field {
	const char *name;
	uint8_t size;
	enum pd_show show;
	uint32_t identity;	 /* Its PD_HAS_* bit, if it says who, where or when. */
	struct pd_labels labels; /* For PD_LABEL and PD_FLAGS. */
};

/** For the labels of a pd_field in a static table. */
#define PD_WITH(array) .labels = { (array), PD_COUNT(array) }

void pd_describe_value(const struct pd_field *field, uint64_t value, struct pd_sink *sink);

/** Reads and shows the fields. Those with an identity bit are left to pd_describe_identity(). */
bool pd_describe_fields(struct pd_cursor *cur, const struct pd_field *fields, struct pd_sink *sink);

/** Reads `count` entries of one layout, and shows each field as a list. */
bool pd_describe_columns(struct pd_cursor *cur, uint64_t count, const struct pd_field *fields,
			 struct pd_sink *sink);

/* Records */

/** What a record's own function has to work with. */
struct pd_describing {
	struct pd_capture *capture;
	const struct pd_record *record;
	const struct pd_identity *identity;
	struct pd_cursor cur; /* After the fixed fields, and without the trailer. */
	struct pd_sink *sink;
};

struct pd_record_kind {
	uint32_t type;
	const char *name;
	const struct pd_field *fields;	       /* The fixed start, or NULL. */
	void (*rest)(struct pd_describing *d); /* What follows it, or NULL. */
	uint16_t known_misc;		       /* Bits beside the mode that `rest` shows. */
};

/* Each of these tables ends with a kind that has no name. */
extern const struct pd_record_kind pd_kernel_records[];
extern const struct pd_record_kind pd_tool_records[];
extern const struct pd_record_kind pd_simpleperf_records[];

/** NULL for an unknown type. */
const struct pd_record_kind *pd_record_kind_of(uint32_t type);
const struct pd_record_kind *pd_record_kind_named(const char *name);

enum {
	PD_TYPE_NAME_SIZE = 32
};

/** The type's name, or unknown_N in the room given. */
const char *pd_record_type_name(uint32_t type, char room[PD_TYPE_NAME_SIZE]);

/** Lets a record's own fields replace those of its sample_id. */
void pd_add_own_identity(struct pd_events *events, const struct pd_record *record,
			 struct pd_identity *identity);

/** Who, where and when, for any record. Its own fields count before its sample_id. */
void pd_identify(struct pd_capture *capture, const struct pd_record *record,
		 struct pd_identity *identity);

/** time, cpu, pid and tid. */
PD_INLINE void pd_describe_identity(const struct pd_identity *who, struct pd_run *run)
{
	if (who->has & PD_HAS_TIME)
		pd_run_uint(run, "time", who->time);
	if (who->has & PD_HAS_CPU)
		pd_run_int(run, "cpu", (int32_t)who->cpu);
	if (who->has & PD_HAS_PID)
		pd_run_int(run, "pid", who->pid);
	if (who->has & PD_HAS_TID)
		pd_run_int(run, "tid", who->tid);
}

/** It has a name for each value of PD_MISC_MODE. */
extern const struct pd_labels pd_mode_names;

/** The CPU mode, if there is one, and the whole of misc if it has bits that are not `known`. */
PD_INLINE void pd_describe_misc(uint16_t misc, uint16_t known, struct pd_run *run)
{
	unsigned mode = misc & PD_MISC_MODE;
	if (mode == PD_MODE_USER)
		pd_run_plain(run, "mode", pd_bytes_of("user"));
	else if (mode != PD_MODE_UNKNOWN)
		pd_run_plain(run, "mode", pd_bytes_of(pd_mode_names.names[mode]));
	if (misc & ~(known | PD_MISC_MODE))
		pd_run_hex(run, "misc", misc);
}

/** Begins a run that pd_describe_event() will end. */
PD_INLINE struct pd_run pd_begin_record_run(const struct pd_identity *who, struct pd_sink *sink)
{
	return pd_begin_run(sink, who->event ? who->event->name.size : 0);
}

/** id, stream_id and event. */
PD_INLINE void pd_describe_event(const struct pd_identity *who, struct pd_run *run,
				 struct pd_sink *sink)
{
	const struct pd_event *event = who->event;
	if (who->has & PD_HAS_ID)
		pd_run_uint(run, "id", who->id);
	if (who->has & PD_HAS_STREAM_ID)
		pd_run_uint(run, "stream_id", who->stream_id);
	if (event && event->name_is_plain)
		pd_run_plain(run, "event", event->name);
	pd_end_run(sink, run);
	if (event && !event->name_is_plain)
		pd_put_text(sink, "event", event->name);
}

/** Every field of a sample but its raw data, whose meaning the caller may know better. */
void pd_describe_sample(const struct pd_capture *capture, const struct pd_record *record,
			const struct pd_sample *sample, struct pd_sink *sink);

/** Every field of any other record. Returns what follows the last known one. */
struct pd_bytes pd_describe_record(struct pd_capture *capture, const struct pd_record *record,
				   struct pd_sink *sink, struct pd_error *damage);

/** The object `read`. */
void pd_describe_counters(const struct pd_counters *counters, struct pd_sink *sink);

/** An object with the ABI and each register under its name on the capture's architecture. */
void pd_describe_registers(const struct pd_capture *capture, const char *key,
			   const struct pd_registers *registers, struct pd_sink *sink);

/* Attrs */

/** Every field that the attr is long enough to hold. */
void pd_describe_attr(const struct pd_attr *attr, bool big_endian, struct pd_sink *sink);

/** Fails with PD_UNSUPPORTED if the attr sets bits or bytes that have no known meaning. */
bool pd_check_attr(const struct pd_attr *attr, uint64_t offset, struct pd_error *damage);

extern const struct pd_labels pd_clock_names;
