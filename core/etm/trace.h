/* A capture's CoreSight trace, sorted out by CPU. Nothing here knows of packets. */
#pragma once

#include "etm/stretches.h"
#include "etm/unit.h"

/** A stretch can be read from each multiple of this. */
enum {
	PD_ETM_SLICE = 64 << 10
};

/** One CPU's share of a stretch. It is decoded on its own, from a reset. */
struct pd_etm_run {
	const struct pd_etm_unit *unit;
	struct pd_etm_stretch stretch;
	int32_t tid;	      /* Who ran, unless the trace says; -1 if unknown. */
	uint64_t offset;      /* Among all the CPU's bytes, without frames. */
	uint64_t first_slice; /* Counts the slices of the CPU's earlier runs. */
	size_t slice_ids;     /* Where its entries in pd_etm_trace.slice_ids start. */
};

struct pd_etm_cpu {
	const struct pd_etm_unit *unit;
	PD_VECTOR(struct pd_etm_run) runs;
	uint64_t size;
	uint64_t slices;
};

struct pd_etm_trace {
	struct pd_etm_header header;
	struct pd_etm_cpu *cpus; /* One for each unit. */
	uint64_t size;		 /* Of all their bytes. */
	pd_buffer slice_ids;	 /* The formatter's current source where each slice starts. */
	struct pd_problems problems;
};

/** Reads the header alone. Damage there is no failure: it goes to *damage, and *is_etm is false. */
bool pd_etm_recognise(struct pd_capture *capture, bool *is_etm, struct pd_error *damage,
		      struct pd_job *job);

/** For a capture that was recognised. Takes a pass over records and frames, the first time. */
const struct pd_etm_trace *pd_etm_trace_of(struct pd_capture *capture, struct pd_job *job);

struct pd_etm_slice {
	const struct pd_etm_run *run; /* NULL past the CPU's last slice. */
	uint64_t start;		      /* In the run's stretch. */
	uint8_t id;
};

/** Reads a slice of the stretches that a CPU has a share in. */
bool pd_etm_load_slice(const struct pd_etm_trace *trace, const struct pd_etm_cpu *cpu,
		       uint64_t number, struct pd_etm_slice *slice, pd_buffer *bytes,
		       struct pd_error *err);
