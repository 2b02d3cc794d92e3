/* A record's type numbers and framing. */
#pragma once

#include "base/cursor.h"

enum pd_record_type {
	PD_RECORD_MMAP = 1,
	PD_RECORD_LOST,
	PD_RECORD_COMM,
	PD_RECORD_EXIT,
	PD_RECORD_THROTTLE,
	PD_RECORD_UNTHROTTLE,
	PD_RECORD_FORK,
	PD_RECORD_READ,
	PD_RECORD_SAMPLE,
	PD_RECORD_MMAP2,
	PD_RECORD_AUX,
	PD_RECORD_ITRACE_START,
	PD_RECORD_LOST_SAMPLES,
	PD_RECORD_SWITCH,
	PD_RECORD_SWITCH_CPU_WIDE,
	PD_RECORD_NAMESPACES,
	PD_RECORD_KSYMBOL,
	PD_RECORD_BPF_EVENT,
	PD_RECORD_CGROUP,
	PD_RECORD_TEXT_POKE,
	PD_RECORD_AUX_OUTPUT_HW_ID,
	PD_RECORD_CALLCHAIN_DEFERRED,

	PD_FIRST_TOOL_RECORD = 64,
	PD_RECORD_HEADER_ATTR = 64,
	PD_RECORD_HEADER_EVENT_TYPE,
	PD_RECORD_HEADER_TRACING_DATA,
	PD_RECORD_HEADER_BUILD_ID,
	PD_RECORD_FINISHED_ROUND,
	PD_RECORD_ID_INDEX,
	PD_RECORD_AUXTRACE_INFO,
	PD_RECORD_AUXTRACE,
	PD_RECORD_AUXTRACE_ERROR,
	PD_RECORD_THREAD_MAP,
	PD_RECORD_CPU_MAP,
	PD_RECORD_STAT_CONFIG,
	PD_RECORD_STAT,
	PD_RECORD_STAT_ROUND,
	PD_RECORD_EVENT_UPDATE,
	PD_RECORD_TIME_CONV,
	PD_RECORD_HEADER_FEATURE,
	PD_RECORD_COMPRESSED,
	PD_RECORD_FINISHED_INIT,
	PD_RECORD_COMPRESSED2,
	PD_RECORD_BPF_METADATA,
	PD_RECORD_SCHEDSTAT_CPU,
	PD_RECORD_SCHEDSTAT_DOMAIN,

	PD_FIRST_SIMPLEPERF_RECORD = 32768,
	PD_RECORD_KERNEL_SYMBOL,
	PD_RECORD_DSO,
	PD_RECORD_SYMBOL,
	PD_RECORD_SPLIT,
	PD_RECORD_SPLIT_END,
	PD_RECORD_EVENT_ID,
	PD_RECORD_CALLCHAIN,
	PD_RECORD_UNWINDING_RESULT,
	PD_RECORD_TRACING_DATA,
	PD_RECORD_DEBUG,
};

/* Bits 13 to 15 mean something else for each type. */
enum {
	PD_MISC_MODE = 7,
	PD_MISC_MAP_TIMEOUT = 1 << 12,
	PD_MISC_MMAP_DATA = 1 << 13,
	PD_MISC_EXEC = 1 << 13, /* In a FORK: made up by perf, so it copies no maps. */
	PD_MISC_SWITCH_OUT = 1 << 13,
	PD_MISC_EXACT_IP = 1 << 14,
	PD_MISC_PREEMPT = 1 << 14,
	PD_MISC_MMAP_BUILD_ID = 1 << 14,
	PD_MISC_BUILD_ID_SIZE = 1 << 15,
	PD_MISC_LOST_BPF = 1 << 15,
};

enum pd_mode {
	PD_MODE_UNKNOWN,
	PD_MODE_KERNEL,
	PD_MODE_USER,
	PD_MODE_HYPERVISOR,
	PD_MODE_GUEST_KERNEL,
	PD_MODE_GUEST_USER,
};

enum {
	PD_RECORD_HEADER_SIZE = 8,
	PD_MAX_RECORD_SIZE = 128 << 20
};

/** Borrows its bytes from whatever it was read from. */
struct pd_record {
	struct pd_bytes bytes; /* With the header. */
	uint32_t type;
	uint16_t misc;
	bool big_endian;
	bool packed;		/* It was inside compressed or split records. */
	uint8_t legacy_feature; /* An old Google pipe's record, shown as HEADER_FEATURE. */
	uint32_t part;		/* Which file of a directory capture. */
	uint64_t offset;	/* In that file; if packed, of the record that completes it. */
	uint64_t payload_size;	/* Bytes that follow in the file, outside the record's own size. */
	uint64_t number;	/* Counts all records from 0, in file order. */
};

/** Reads type, misc and size from 8 bytes, and points at a record that may not be whole yet. */
PD_INLINE void pd_record_frame(struct pd_record *record, const uint8_t *header)
{
	record->type = (uint32_t)pd_load(header, 4, record->big_endian);
	record->misc = (uint16_t)pd_load(header + 4, 2, record->big_endian);
	record->bytes = (struct pd_bytes){ header, pd_load(header + 6, 2, record->big_endian) };
	if (record->type >= PD_FIRST_SIMPLEPERF_RECORD) {
		record->bytes.size |= (size_t)record->misc << 16;
		record->misc = 0;
	}
}

/** Once a record is whole and its header has been framed: how many bytes belong to it beyond. */
PD_INLINE uint64_t pd_record_payload_size(const struct pd_record *record)
{
	const uint8_t *body = record->bytes.data + PD_RECORD_HEADER_SIZE;
	size_t size = record->bytes.size;
	if (record->type == PD_RECORD_AUXTRACE && size >= 16)
		return pd_load(body, 8, record->big_endian);
	/* Old simpleperf uses the same number, with the data inside the record. */
	if (record->type == PD_RECORD_HEADER_TRACING_DATA && size >= 12 && size <= 16)
		return pd_load(body, 4, record->big_endian);
	return 0;
}

/** Old Google pipes store features as types 69 to 83; this turns one into a HEADER_FEATURE. */
void pd_record_adopt_legacy(struct pd_record *record);

/** Whether a record of type 69 to 72 holds one string, as only those pipes' records do. */
bool pd_record_looks_legacy(const struct pd_record *record);

/** Checks a framed record's size, apart from whether that many bytes follow. */
static inline bool pd_record_check_size(const struct pd_record *record, struct pd_error *err)
{
	size_t size = record->bytes.size;
	if (size >= PD_RECORD_HEADER_SIZE && size <= PD_MAX_RECORD_SIZE)
		return true;
	return pd_fail(err, PD_MALFORMED, record->offset,
		       "a record of type %" PRIu32 " cannot have size %zu", record->type, size);
}

/** A cursor over what follows the header. */
PD_INLINE struct pd_cursor pd_record_body(const struct pd_record *record, struct pd_error *err)
{
	return (struct pd_cursor){ record->bytes.data + PD_RECORD_HEADER_SIZE,
				   record->bytes.size - PD_RECORD_HEADER_SIZE,
				   record->offset + PD_RECORD_HEADER_SIZE, record->big_endian,
				   err };
}

static inline enum pd_mode pd_record_mode(const struct pd_record *record)
{
	return (enum pd_mode)(record->misc & PD_MISC_MODE);
}

/** A type's bit in a set of types. Types far beyond the known ones share the last bit. */
static inline uint64_t pd_type_bit(uint32_t type)
{
	if (type < 24)
		return PD_BIT(type);
	if (type - PD_FIRST_TOOL_RECORD < 24)
		return PD_BIT(24 + type - PD_FIRST_TOOL_RECORD);
	if (type - PD_FIRST_SIMPLEPERF_RECORD < 15)
		return PD_BIT(48 + type - PD_FIRST_SIMPLEPERF_RECORD);
	return PD_BIT(63);
}

/** The records that hold a call chain apart from its sample. */
#define PD_CHAIN_TYPES                                                                             \
	(pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED) | pd_type_bit(PD_RECORD_CALLCHAIN))

#define PD_ALL_TYPES UINT64_MAX
