/* Hardware trace of any kind: where its bytes are, and what the kernel said about them. */
#pragma once

#include "base/spool.h"
#include "format/capture.h"

enum {
	PD_AUX_TYPE_ETM = 3
};

/* An AUX record's flags. */
enum {
	PD_AUX_TRUNCATED = 1 << 0,
	PD_AUX_OVERWRITE = 1 << 1,
	PD_AUX_COLLISION = 1 << 3, /* From TRBE: the buffer filled, and the CPU ran on untraced. */
	PD_AUX_UNFORMATTED = 1 << 8,
	PD_AUX_CUT_SHORT = PD_AUX_TRUNCATED | PD_AUX_COLLISION,
};

/** A buffer is named by its CPU's number, or by this bit and its thread's. */
#define PD_AUX_PER_THREAD PD_BIT(32)

/** The capture's first AUXTRACE_INFO record. */
struct pd_aux_info {
	uint32_t type; /* 0 if there is none. */
	uint64_t offset;
	pd_buffer words;
};

/** Bytes of a buffer, and the record that tells of them. */
struct pd_aux_span {
	uint64_t buffer;
	uint64_t start; /* Counts all that the buffer has ever held. */
	uint64_t size;
	uint64_t time; /* 0 if the record has none. */
	uint64_t record_number;
	uint64_t record_offset;
	uint32_t part;
	int32_t tid; /* -1 if unknown. */
};

/** An AUXTRACE record: bytes that the recorder copied out of a buffer. */
struct pd_aux_payload {
	struct pd_aux_span span;
	const struct pd_source *source;
	uint64_t offset;      /* In the source. */
	uint64_t first_slice; /* Counts the slices of PD_AUX_SLICE bytes in the payloads before. */
};

enum {
	PD_AUX_SLICE = 1 << 20
};

/** An AUX record: bytes that the hardware wrote without a break. */
struct pd_aux_notice {
	struct pd_aux_span span;
	uint64_t flags;
	int32_t cpu; /* -1 if unknown. */
};

/** An AUX_OUTPUT_HW_ID record. */
struct pd_aux_hardware_id {
	uint32_t cpu;
	uint64_t value;
};

struct pd_aux {
	PD_VECTOR(struct pd_aux_payload) payloads; /* By buffer, then in file order. */
	PD_VECTOR(struct pd_aux_notice) notices;   /* By buffer, then by start. */
	PD_VECTOR(struct pd_aux_hardware_id) hardware_ids;
	struct pd_problems problems;
	struct pd_spool expanded; /* simpleperf's compressed payloads. */
};

/** Whether any hardware trace, or its header, has been met so far. This takes no pass. */
bool pd_aux_is_in_sight(struct pd_capture *capture);

/** Indexes up to the record: for a capture that lacks it, that is a whole pass. */
const struct pd_aux_info *pd_aux_info_of(struct pd_capture *capture, struct pd_job *job);

/** Takes a pass, the first time. */
const struct pd_aux *pd_aux_of(struct pd_capture *capture, struct pd_job *job);
