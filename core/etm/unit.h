/* A CPU's trace unit: its registers as AUXTRACE_INFO has them, and what they mean for decoding. */
#pragma once

#include "etm/aux.h"

enum pd_etm_protocol {
	PD_ETM_V3, /* Or PTM: perf tells them apart by ETMIDR. */
	PD_ETM_PTM,
	PD_ETM_V4,
	PD_ETM_ETE,
};

/* ETMv4 and ETE, in the record's order. */
enum {
	PD_TRCCONFIGR,
	PD_TRCTRACEIDR,
	PD_TRCIDR0,
	PD_TRCIDR1,
	PD_TRCIDR2,
	PD_TRCIDR8,
	PD_TRCAUTHSTATUS,
	PD_TRCDEVARCH,
	PD_ETM_MAX_REGISTERS,
};

/* ETMv3 and PTM. */
enum {
	PD_ETMCR,
	PD_ETMTRACEIDR,
	PD_ETMCCER,
	PD_ETMIDR,
};

struct pd_etm_unit {
	uint32_t cpu;
	enum pd_etm_protocol protocol;
	uint32_t registers[PD_ETM_MAX_REGISTERS];
	size_t register_count;
	uint8_t trace_id;
	bool has_hardware_id; /* From AUX_OUTPUT_HW_ID, which overrides the register. */
	uint32_t sink;	      /* IDs can repeat across sinks. 0 if unknown. */

	const char *unsupported; /* Why its trace cannot be decoded, or NULL. */
	bool needs_opencsd;	 /* The replay cannot follow it. */
	uint8_t version;	 /* 0x42 for ETMv4.2; ETE counts as 5. */
	uint8_t context_id_size;
	uint8_t vmid_size;
	uint32_t max_speculation;
	bool thread_in_vmid; /* The kernel runs at EL2. */
	bool return_stack;
	bool waits_have_atoms; /* WFI and WFE are traced like branches. */
	bool counts_commit;    /* Cycle count packets also commit. */
	bool has_q;
};

struct pd_etm_header {
	uint64_t version;
	bool snapshot;
	PD_VECTOR(struct pd_etm_unit) units; /* In the record's order. */
};

/** On damage, the units before it are kept. The caller frees header->units. */
bool pd_etm_read_header(const struct pd_aux_info *info, bool big_endian,
			struct pd_etm_header *header, struct pd_error *err);
